//! Links, and the page of settings against `--help`.

use std::collections::BTreeSet;

use zetrace_tests::{cache, process, product};

use crate::pages::{Page, Section};

const SETTINGS: &str = "docs/settings.md";

fn help(verb: &[&str]) -> String {
    process::stdout(product::zetrace().args(verb).arg("--help"))
}

fn verbs() -> Vec<String> {
    let help = help(&[]);
    let listed = help.lines().skip_while(|line| *line != "Commands:").skip(1);
    let verbs = listed.map_while(|line| line.split_whitespace().next()).filter(|verb| *verb != "help");
    verbs.map(Into::into).collect()
}

fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split(|letter: char| !letter.is_ascii_alphanumeric() && !"-_".contains(letter))
}

fn is_flag(word: &&str) -> bool {
    word.starts_with('-') && word.ends_with(|letter: char| letter.is_ascii_alphabetic())
}

/// The flags at the start of a line of help, and not those that its prose mentions.
fn flags_in_help(help: &str) -> BTreeSet<&str> {
    let starts =
        help.lines().flat_map(|line| line.split_whitespace().take_while(|word| word.starts_with('-')));
    starts.flat_map(words).filter(is_flag).collect()
}

/// The flags that start a piece of code in a section, or in a section of the page that it links to.
fn flags_in_manual<'a>(page: &'a Page, section: &'a Section) -> BTreeSet<&'a str> {
    let linked = section.targets.iter().filter_map(|target| page.section(target.strip_prefix('#')?));
    let spans = linked.chain([section]).flat_map(|section| &section.spans);
    spans.filter_map(|span| words(span).next()).filter(is_flag).collect()
}

fn variables<'a>(texts: impl IntoIterator<Item = &'a str>) -> BTreeSet<&'a str> {
    let is_setting = |word: &&str| word.strip_prefix("ZETRACE_").is_some_and(|name| !name.is_empty());
    texts.into_iter().flat_map(words).filter(is_setting).collect()
}

#[test]
fn each_verb_has_a_section_with_exactly_its_flags() {
    let (page, general, verbs) = (Page::read(SETTINGS), help(&[]), verbs());
    assert!(verbs.iter().any(|verb| verb == "run"), "{general}");
    let common = flags_in_help(&general);
    for flag in common.iter().filter(|flag| flag.starts_with("--")) {
        assert!(page.spans().flat_map(words).any(|word| word == *flag), "{SETTINGS} lacks {flag}");
    }
    for verb in verbs {
        let section = page.sections.iter().find(|section| section.heading.split(' ').next() == Some(&verb));
        let section = section.unwrap_or_else(|| panic!("{SETTINGS} has no section for {verb}"));
        assert_eq!(flags_in_manual(&page, section), &flags_in_help(&help(&[&verb])) - &common, "{verb}");
    }
}

#[test]
fn the_settings_are_exactly_those_of_the_command_and_no_page_names_another() {
    let help = help(&["run"]);
    let real = variables([&*help]);
    assert!(real.contains("ZETRACE_OUTPUT"), "{help}");
    assert_eq!(variables(Page::read(SETTINGS).spans()), real);
    for page in Page::all() {
        let named = variables(page.spans().chain(page.blocks.iter().map(|block| &*block.1)));
        let unknown =
            Vec::from_iter(named.difference(&real).filter(|name| !name.starts_with("ZETRACE_TEST_")));
        assert!(unknown.is_empty(), "{} names {unknown:?}", page.path.display());
    }
}

#[test]
fn each_relative_link_and_anchor_resolves() {
    let mut broken = Vec::new();
    for page in Page::all() {
        for target in page.targets().filter(|target| !target.contains("://")) {
            let (file, anchor) = target.split_once('#').unwrap_or((target, ""));
            let path =
                if file.is_empty() { page.path.clone() } else { page.path.with_file_name("").join(file) };
            let resolves = cache::repository().join(&path).exists()
                && (anchor.is_empty() || Page::read(&path).section(anchor).is_some());
            broken.extend((!resolves).then(|| format!("{}: {target}", page.path.display())));
        }
    }
    assert!(broken.is_empty(), "{broken:#?}");
}

#[test]
fn the_readme_lists_each_page() {
    let pages = Page::all();
    let listed = &pages[0].section("documentation").unwrap().targets;
    for page in &pages[1..] {
        assert!(listed.iter().any(|target| page.path == *target), "{} is not listed", page.path.display());
    }
}
