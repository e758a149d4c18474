//! Reads canonical text, whatever became of its line ends and white space. Lines that start with `#` are comments.

use rustc_hash::FxHashMap;

use super::{END, MAGIC, ORDERED, POLLED, POOLED, SIGNALLERS, STREAM, UNORDERED, VERSION};
use crate::run::{EntryId, Field, Run, Scope, Stream, Value};
use crate::spelling::{read_bare, read_hex};
use crate::symbols::{HOST_WAIT, Interner, Kind, WAITS};

/// The lines that say something, with their numbers.
fn lines(text: &str) -> impl Iterator<Item = (usize, &str)> + Clone {
    let all = text.lines().flat_map(|line| line.trim_end().split('\r')).map(str::trim);
    (1..).zip(all).filter(|(_, line)| !line.is_empty() && !line.starts_with('#'))
}

/// Whether a file that starts with this is canonical text.
pub fn is_canonical(text: &str) -> bool {
    lines(text).next().is_some_and(|(_, line)| line.split_whitespace().take(2).eq(MAGIC.split(' ')))
}

/// The rank in the start of a text.
pub fn rank_in(text: &str) -> Option<u32> {
    lines(text).find_map(|(_, line)| line.strip_prefix("rank")?.trim().parse().ok())
}

pub fn parse(text: &str, interner: Interner) -> Result<Run, String> {
    let is_whole = lines(text).any(|(_, line)| line == END);
    // The last line of a text that was cut short may be any part of one.
    let whole_lines = if is_whole { text } else { &text[..text.rfind(['\n', '\r']).unwrap_or(text.len())] };
    let mut parser =
        Parser { run: Run::default(), interner, ids: FxHashMap::default(), section: None, is_whole };
    parser.run.is_text = true;
    let entries = lines(whole_lines).filter(|(_, line)| is_entry(line));
    for (id, (number, line)) in (0..).zip(entries) {
        let name = Words(line).bare();
        if name.starts_with('@') && parser.ids.insert(name, id).is_some() {
            return Err(format!("line {number}: an earlier line is named {name} too"));
        }
    }
    for (number, line) in lines(whole_lines) {
        parser.line(line).map_err(|reason| format!("line {number}: {reason}"))?;
    }
    if !is_whole {
        parser.run.gaps.push(format!("the text is cut short: it lacks its last line, `{END}`"));
    }
    parser.run.seal();
    Ok(parser.run)
}

fn kind_named(word: &str) -> Option<Kind> {
    Kind::WORDS.iter().find(|kind| kind.1 == word).map(|kind| kind.0)
}

fn is_entry(line: &str) -> bool {
    line.starts_with('@') || kind_named(Words(line).bare()).is_some()
}

/// The rest of a line.
struct Words<'a>(&'a str);

impl<'a> Words<'a> {
    fn bare(&mut self) -> &'a str {
        let (word, rest) = self.0.split_at(self.0.find(char::is_whitespace).unwrap_or(self.0.len()));
        self.0 = rest.trim_start();
        word
    }

    fn quoted(&mut self) -> Result<String, String> {
        let mut strings = serde_json::Deserializer::from_str(self.0).into_iter::<String>();
        let text = strings.next().and_then(Result::ok).ok_or("expected a text in double quotes")?;
        self.0 = self.0[strings.byte_offset()..].trim_start();
        Ok(text)
    }

    fn number<T: std::str::FromStr>(&mut self) -> Result<T, String> {
        let word = self.bare();
        word.parse().map_err(|_| format!("expected a number, found {word:?}"))
    }
}

struct Parser<'a, 's> {
    run: Run,
    interner: Interner<'s>,
    ids: FxHashMap<&'a str, EntryId>,
    section: Option<&'a str>,
    is_whole: bool,
}

impl<'a> Parser<'a, '_> {
    fn line(&mut self, line: &'a str) -> Result<(), String> {
        if self.section == Some(END) {
            return Err(format!("there is more after `{END}`"));
        }
        let mut words = Words(line);
        if is_entry(line) {
            return self.entry(words);
        }
        let run = &mut self.run;
        match words.bare() {
            "zetrace" if self.section.is_none() => {
                run.scope = match [words.bare(), words.bare(), words.bare()] {
                    [_, VERSION, "work"] => Scope::Work,
                    [_, VERSION, "calls"] => Scope::Calls,
                    _ => return Err(format!("this zetrace reads `{MAGIC} {VERSION}`, not {line:?}")),
                }
            }
            "rank" => run.rank = Some(words.number()?),
            "filter" => run.filters.push(words.quoted()?),
            "gap" => run.gaps.push(words.quoted()?),
            POOLED => run.has_raced_pool = true,
            "launches" => run.totals.launches = words.number()?,
            "bytes_copied" => run.totals.bytes_copied = words.number()?,
            "waits" => run.totals.waits = words.number()?,
            "peak_memory" => run.totals.peak_memory = Some(words.number()?),
            STREAM => {
                let name = format!("thread{}", run.streams.len() + 1);
                run.streams.push(Stream { name, entries: Vec::new(), thread: None });
                self.section = Some(STREAM);
            }
            heading @ (ORDERED | UNORDERED | END) => self.section = Some(heading),
            word => return Err(format!("no line of canonical text starts with {word:?}")),
        }
        if words.0.is_empty() {
            Ok(())
        } else {
            Err(format!("expected the end of the line, found {:?}", words.0))
        }
    }

    fn entry(&mut self, mut words: Words) -> Result<(), String> {
        let own_name = words.0.starts_with('@').then(|| words.bare()[1..].to_owned());
        let word = words.bare();
        let kind = kind_named(word).ok_or_else(|| format!("{word:?} is not a kind of entry"))?;
        let function = plain(words.bare())?;
        let name = if words.0.starts_with('"') { words.quoted()? } else { String::new() };
        let id = self.run.entries.len() as EntryId;
        let (mut fields, mut host_wait) = (Vec::new(), None);
        while !words.0.is_empty() {
            match self.field(&mut words)? {
                Some((WAITS, Value::Reference(target, _))) => self.run.waits.push((id, target)),
                Some((HOST_WAIT, value)) => host_wait = Some(value),
                field => fields.extend(field),
            }
        }
        self.run.push(self.interner.label(kind, &name, function), &fields);
        if let Some(value) = host_wait {
            let completion = self.run.completion_mut(id);
            completion.awaited = value != Value::Word(self.interner.text(POLLED));
            // The text does not say from when.
            completion.known_from = id;
        }
        match (self.section, self.run.streams.last_mut()) {
            (Some(STREAM), Some(stream)) => {
                stream.entries.push(id);
                if kind != Kind::List {
                    return Ok(());
                }
                stream.name = own_name.clone().unwrap_or_default();
            }
            (Some(section), _) => {
                self.run.objects.push(id);
                if section == ORDERED {
                    self.run.ordered_objects = self.run.objects.len();
                }
            }
            (None, _) => {
                return Err(format!("expected `{ORDERED}`, `{UNORDERED}` or `{STREAM}` before this line"));
            }
        }
        self.run.names.extend(own_name.map(|name| (id, name)));
        Ok(())
    }

    /// `None` for a field that names what was cut off.
    fn field(&mut self, words: &mut Words) -> Result<Option<Field>, String> {
        let (key, rest) =
            words.0.split_once('=').ok_or_else(|| format!("expected name=value, found {:?}", words.0))?;
        let key = self.interner.text(plain(key)?);
        words.0 = rest;
        if rest.starts_with('"') {
            return Ok(Some((key, Value::Text(self.interner.text(words.quoted()?)))));
        }
        let word = plain(words.bare())?;
        let value = match SIGNALLERS.iter().find(|signaller| key == WAITS && signaller.0 == word) {
            Some(&(_, signaller)) => Value::Reference(signaller, 0),
            None if word.starts_with('@') => {
                let (name, offset) = word.split_once('+').unwrap_or((word, "0x0"));
                let offset =
                    read_hex(offset).ok_or_else(|| format!("{offset:?} is not an offset such as 0x40"))?;
                match self.ids.get(name) {
                    Some(&id) => Value::Reference(id, offset),
                    None if self.is_whole => return Err(format!("no line is named {name}")),
                    None => return Ok(None),
                }
            }
            None => read_bare(word, &mut self.interner),
        };
        Ok(Some((key, value)))
    }
}

fn plain(word: &str) -> Result<&str, String> {
    let is_plain = !word.is_empty() && word.bytes().all(|byte| byte.is_ascii_graphic() && byte != b'"');
    if is_plain { Ok(word) } else { Err(format!("expected one word, found {word:?}")) }
}
