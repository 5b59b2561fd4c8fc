//! Text from outside is cleaned once, on entry, so that nothing downstream can move a cursor. Also
//! the phrases that many sentences share.

pub type Text = compact_str::CompactString;

const MESSAGE_LIMIT: usize = 1_024;

/// Line breaks and tabs become spaces. Other control and direction-changing characters become `�`.
pub fn clean(raw: &str) -> Text {
    if raw.bytes().all(|byte| matches!(byte, b' '..=b'~')) {
        return raw.into();
    }
    let visible = |character: char| match character {
        '\n' | '\r' | '\t' | '\u{2028}' | '\u{2029}' => ' ',
        '\u{061c}'
        | '\u{200e}'
        | '\u{200f}'
        | '\u{202a}'..='\u{202e}'
        | '\u{2066}'..='\u{2069}' => '\u{fffd}',
        _ if character.is_control() => '\u{fffd}',
        _ => character,
    };
    raw.chars().map(visible).collect()
}

/// Like [`clean`], and cut to a length that is safe to keep for every pod.
pub fn clean_message(raw: &str) -> Text {
    let raw = raw.trim();
    let kept = &raw[..raw.floor_char_boundary(MESSAGE_LIMIT)];
    clean(kept) + if kept.len() < raw.len() { "…" } else { "" }
}

/// `1 pod`, `2 pods`.
pub fn count_of(count: impl TryInto<u64>, noun: &str) -> String {
    match count.try_into().unwrap_or_default() {
        1 => format!("1 {noun}"),
        count => format!("{count} {noun}s"),
    }
}

/// The first `limit` names, and how many more there are.
pub fn name_list<Name: AsRef<str>>(names: &[Name], limit: usize) -> String {
    let shown: Vec<&str> = names.iter().take(limit).map(AsRef::as_ref).collect();
    match names.len() - shown.len() {
        0 => shown.join(", "),
        more => format!("{} and {more} more", shown.join(", ")),
    }
}

/// For terminals that show nothing but ASCII. One character for one, so that columns stay aligned.
pub fn to_ascii(character: char) -> char {
    match character {
        _ if character.is_ascii() => character,
        '█' | '▆' => '#',
        '▃' => '=',
        '▒' => '+',
        '░' | '·' | '╌' | '┈' => '.',
        '×' | '✗' => 'x',
        '─' | '−' | '–' => '-',
        '│' | '‖' => '|',
        '━' => '=',
        '╭' | '╮' | '╰' | '╯' => '+',
        '→' | '▶' | '›' | '▌' => '>',
        '←' | '‹' => '<',
        '↑' | '▲' => '^',
        '↓' | '▼' => 'v',
        '●' | '✓' => '*',
        '○' => 'o',
        '…' => '~',
        _ => '?',
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn escapes_and_direction_overrides_become_visible() {
        assert_eq!(
            clean("a\x1b[2Jb\u{9b}c\u{202e}d\ne 日本"),
            "a�[2Jb�c�d e 日本"
        );
    }

    #[test]
    fn long_messages_are_cut_between_characters() {
        assert_eq!(clean_message(&"日".repeat(500)), "日".repeat(341) + "…");
    }
}
