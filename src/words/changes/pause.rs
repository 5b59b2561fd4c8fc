//! A pause or a resume.
