//! Text that cannot become a link, a mention or markup.

use std::fmt::Display;

pub fn code(text: impl Display) -> String {
    let text = text.to_string();
    let longest_run = text.split(|character| character != '`').map(str::len).max();
    let fence = "`".repeat(longest_run.unwrap_or(0) + 1);
    let padding = if fence.len() > 1 || text.is_empty() {
        " "
    } else {
        ""
    };
    format!("{fence}{padding}{text}{padding}{fence}")
}

#[test]
fn no_text_can_end_its_code_span() {
    assert_eq!(code("[a](b) @c"), "`[a](b) @c`");
    assert_eq!(code("`a`` <b>"), "``` `a`` <b> ```");
}
