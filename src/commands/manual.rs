//! The manual page. It holds every command, so that there is one file to install.

use clap::Command;
use clap_mangen::Man;
use std::io;

pub fn manual_page(program: &Command) -> io::Result<String> {
    let (manual, mut page) = (Man::new(program.clone()), Vec::new());
    manual.render_title(&mut page)?;
    manual.render_name_section(&mut page)?;
    manual.render_synopsis_section(&mut page)?;
    manual.render_options_section(&mut page)?;
    for (name, command) in program.get_subcommands().flat_map(with_full_names) {
        let mut section = Vec::new();
        let manual = Man::new(
            command
                .clone()
                .bin_name(format!("rollout-top {name}"))
                .disable_help_flag(true),
        );
        manual.render_synopsis_section(&mut section)?;
        manual.render_description_section(&mut section)?;
        manual.render_options_section(&mut section)?;
        let section = String::from_utf8_lossy(&section);
        let lines = section.lines().map(|line| match line.strip_prefix(".SH ") {
            Some("SYNOPSIS") => format!(".SH \"{} COMMAND\"\n", name.to_uppercase()),
            Some(_) => ".PP\n".into(),
            None => format!("{line}\n"),
        });
        page.extend(lines.flat_map(String::into_bytes));
    }
    let examples = program
        .get_after_help()
        .map(ToString::to_string)
        .unwrap_or_default();
    let examples = examples
        .trim_start_matches("Examples:\n")
        .replace('-', "\\-");
    Ok(format!(
        "{}.SH EXAMPLES\n.nf\n{examples}\n.fi",
        String::from_utf8_lossy(&page)
    ))
}

/// The command itself, or else those under it.
fn with_full_names(command: &Command) -> Vec<(String, &Command)> {
    let name = command.get_name();
    if !command.has_subcommands() {
        return vec![(name.into(), command)];
    }
    let inner = command.get_subcommands();
    inner
        .map(|inner| (format!("{name} {}", inner.get_name()), inner))
        .collect()
}
