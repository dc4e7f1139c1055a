//! The commands that the documents show.

use std::fs;

use crate::support::{User, assert_mentions, repository};

fn is_command(line: &str) -> bool {
    line.starts_with("    metapl ") || line.starts_with("    mhstarter ")
}

/// Those that need the reader's own program or hosts.
fn needs_more(line: &str) -> bool {
    line.starts_with("    mhstarter") && !line.contains("--offline")
}

#[test]
fn the_tutorial_works_from_top_to_bottom() {
    let (user, mut commands) = (User::new(), 0);
    let tutorial = fs::read_to_string(repository("docs/tutorial.md")).unwrap();
    for section in tutorial.split("```xml\n").skip(1) {
        let (listing, text) = section.split_once("```").unwrap();
        user.write("solver.metapl", listing);
        for line in text.lines().filter(|line| is_command(line) && !needs_more(line)) {
            user.gets(line);
            commands += 1;
        }
    }
    assert!(commands >= 7);
}

#[test]
fn the_commands_on_examples_work() {
    let (user, mut commands) = (User::new(), 0);
    for page in ["README.md", "docs/commands.md"] {
        let page = fs::read_to_string(repository(page)).unwrap();
        let lines = page.lines().filter(|line| is_command(line) && !needs_more(line));
        for line in lines.filter(|line| line.contains("examples/")) {
            user.gets(line);
            commands += 1;
        }
    }
    assert!(commands >= 5);
}

#[test]
fn the_reference_names_every_option() {
    let (user, page) = (User::new(), fs::read_to_string(repository("docs/commands.md")).unwrap());
    let launcher = ["run", "plan", "status", "setup", "learn", "history", "follow", "cancel"]
        .map(|name| format!("mhstarter {name}"));
    let language = ["check", "simulate", "convert", "replay"].map(|name| format!("metapl {name}"));
    for command in launcher.iter().chain(&language) {
        let help = user.gets(&format!("{command} --help"));
        let options_only = help.split("Example").next().unwrap();
        let words =
            options_only.split(|letter: char| !letter.is_ascii_alphabetic() && letter != '-');
        let options = words.filter(|word| word.starts_with("--") && *word != "--help");
        assert_mentions(&page, &Vec::from_iter(options.chain([command.as_str()])));
    }
}
