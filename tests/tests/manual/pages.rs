//! The README and the pages of `docs/`, parsed.

use std::fs;
use std::path::{Path, PathBuf};

use pulldown_cmark::{CodeBlockKind, Event, Options, Parser, Tag, TagEnd};
use zetrace_tests::cache;

#[derive(Default)]
pub struct Page {
    /// From the root of the checkout.
    pub path: PathBuf,
    /// The first has what stands before any heading.
    pub sections: Vec<Section>,
    /// Each with its language.
    pub blocks: Vec<(String, String)>,
}

#[derive(Default)]
pub struct Section {
    pub heading: String,
    /// The inline code below the heading.
    pub spans: Vec<String>,
    /// Of its links and pictures.
    pub targets: Vec<String>,
}

impl Section {
    /// As GitHub makes it.
    pub fn anchor(&self) -> String {
        let kept = self.heading.chars().filter(|&letter| letter.is_alphanumeric() || " -_".contains(letter));
        kept.collect::<String>().to_lowercase().replace(' ', "-")
    }
}

impl Page {
    pub fn read(path: impl AsRef<Path>) -> Self {
        let text = fs::read_to_string(cache::repository().join(&path)).unwrap();
        let mut page =
            Self { path: path.as_ref().into(), sections: vec![Section::default()], ..Self::default() };
        let (mut in_heading, mut in_block) = (false, false);
        for event in Parser::new_ext(&text, Options::ENABLE_TABLES) {
            let section = page.sections.last_mut().unwrap();
            match event {
                Event::Start(Tag::Heading { .. }) => {
                    page.sections.push(Section::default());
                    in_heading = true;
                }
                Event::Start(Tag::CodeBlock(kind)) => {
                    let language = if let CodeBlockKind::Fenced(name) = &kind { &**name } else { "" };
                    page.blocks.push((language.into(), String::new()));
                    in_block = true;
                }
                Event::End(TagEnd::Heading(_) | TagEnd::CodeBlock) => (in_heading, in_block) = (false, false),
                Event::Start(Tag::Link { dest_url, .. } | Tag::Image { dest_url, .. }) => {
                    section.targets.push(dest_url.to_string());
                }
                Event::Text(text) | Event::Code(text) if in_heading => section.heading += &text,
                Event::Text(text) if in_block => page.blocks.last_mut().unwrap().1 += &text,
                Event::Code(text) => section.spans.push(text.to_string()),
                _ => {}
            }
        }
        page
    }

    /// The README first.
    pub fn all() -> Vec<Self> {
        let docs = fs::read_dir(cache::repository().join("docs")).unwrap();
        let mut paths = Vec::from_iter(docs.map(|entry| Path::new("docs").join(entry.unwrap().file_name())));
        paths.retain(|path| path.extension().is_some_and(|extension| extension == "md"));
        paths.sort();
        paths.insert(0, "README.md".into());
        paths.iter().map(Self::read).collect()
    }

    pub fn section(&self, anchor: &str) -> Option<&Section> {
        self.sections.iter().find(|section| section.anchor() == anchor)
    }

    pub fn targets(&self) -> impl Iterator<Item = &str> {
        self.sections.iter().flat_map(|section| &section.targets).map(String::as_str)
    }

    pub fn spans(&self) -> impl Iterator<Item = &str> {
        self.sections.iter().flat_map(|section| &section.spans).map(String::as_str)
    }

    pub fn blocks_in(&self, language: &str) -> impl Iterator<Item = &str> {
        self.blocks.iter().filter(move |block| block.0 == language).map(|block| &*block.1)
    }
}
