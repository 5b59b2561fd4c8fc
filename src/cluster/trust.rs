//! Certificate authorities.

pub fn roots(bundle: &[u8]) -> Result<Vec<Vec<u8>>, pem::PemError> {
    let blocks = pem::parse_many(bundle)?.into_iter();
    let certificates = blocks.filter(|block| block.tag() == "CERTIFICATE");
    Ok(certificates.map(pem::Pem::into_contents).collect())
}
