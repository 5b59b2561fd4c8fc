//! A file or folder for each command: its arguments, its logic and its output. All the commands
//! that write share `write/`, and have their arguments and plans in `actions/`.

pub mod check;
mod contexts;
pub mod history;
pub mod manual;
pub mod pace;
pub mod report;
pub mod status;
pub mod wait;
pub mod write;
