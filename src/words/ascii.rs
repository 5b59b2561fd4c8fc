//! Our signs in plain ASCII.

/// For terminals that show nothing but ASCII. One character for one, so that columns stay aligned.
pub fn to_ascii(character: char) -> char {
    match character {
        _ if character.is_ascii() => character,
        '█' | '▆' => '#',
        '▒' => '+',
        '░' | '·' | '╌' | '┈' => '.',
        '×' | '✗' => 'x',
        '─' | '−' | '–' => '-',
        '│' | '‖' => '|',
        '━' => '=',
        '╭' | '╮' | '╰' | '╯' => '+',
        '→' | '▶' | '›' | '▌' => '>',
        '←' | '‹' => '<',
        '↑' => '^',
        '↓' => 'v',
        '●' | '✓' => '*',
        '○' => 'o',
        '…' => '~',
        _ => '?',
    }
}
