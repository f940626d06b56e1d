//! Finds exhaustion errors in a log or a paste, however their lines were wrapped, quoted or cut.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use regex::{Captures, Regex};
use serde::Serialize;

use super::figures::{Field, Figures, Kind, LABELS, Value};
use super::window::Window;
use crate::units::Bytes;

/// What wrapping, quoting and markup put into a message, beside white space.
const NOISE: [char; 7] = ['>', '|', '"', '*', '`', '\\', '{'];
/// Several times the longest message, to leave room for that.
const WINDOW_BYTES: usize = 4096;

static OPENING: LazyLock<Regex> = LazyLock::new(|| {
    let pattern = format!(
        "(?i)(?<vendor>{})?(?<monitor>{})(?:{})?|(?<slots>{})(?:{})?|{}(?:{}|{})",
        loose("VectorMapJoin"),
        loose("Hash table loading exceeded memory limits"),
        loose("for"),
        loose("Hash Table cannot grow any more"),
        loose("-- use a smaller container size."),
        loose("MapJoinMemoryExhaustion"),
        loose("Error"),
        loose("Exception"),
    );
    Regex::new(&pattern).expect("the pattern is valid")
});

/// A group for each of `LABELS`, and then the label that has no figure of its own.
static LABEL: LazyLock<Regex> = LazyLock::new(|| {
    let groups = LABELS.map(|(.., label)| format!("({})", loose(label))).join("|");
    Regex::new(&format!("(?i){groups}|{}", loose("memoryMonitorInfo:"))).expect("the pattern is valid")
});

/// A pattern for `phrase` with noise after any of its letters.
fn loose(phrase: &str) -> String {
    let noise = regex::escape(&String::from_iter(NOISE));
    let letter = |c: char| if c == ':' { "[:=]".into() } else { regex::escape(&c.to_string()) };
    phrase.chars().filter(|c| *c != ' ').map(|c| format!(r"{}[\s{noise}]*", letter(c))).collect()
}

/// An error, however often the log repeats it.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Message {
    pub kind: Kind,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub file: Option<String>,
    /// Each line that it begins on, once.
    pub lines: Vec<u64>,
    pub figures: Figures,
    /// The figure that the text breaks off at, which may have lost digits.
    pub ends_at: Option<Field>,
    /// It begins with `VectorMapJoin`.
    #[serde(skip)]
    pub has_vendor_prefix: bool,
}

/// By their spelling. An error belongs to the first file that has it.
#[derive(Default)]
pub struct Messages(BTreeMap<String, Message>);

impl Messages {
    pub fn look(&mut self, window: &Window) {
        let log = &window.text[window.own.start..];
        let mut openings = OPENING.captures_iter(log).peekable();
        let (mut line, mut counted) = (window.line_at(window.own.start), 0);
        while let Some(opening) = openings.next_if(|opening| opening.get_match().start() < window.own.len()) {
            let (start, words) = (opening.get_match().start(), opening.get_match().as_str());
            let end = start + words.trim_end_matches(is_noise).len();
            let next = openings.peek().map_or(log.len(), |next| next.get_match().start());
            line += crate::text::line_breaks(&log[counted..start]);
            counted = start;
            let message = read(&opening, &log[end..log.floor_char_boundary(next.min(end + WINDOW_BYTES))]);
            let file = window.file.map(String::from);
            let known = self.0.entry(spelling(&message)).or_insert(Message { file, ..message });
            known.lines.extend((known.file.as_deref() == window.file).then_some(line));
        }
    }

    /// In order of first appearance.
    pub fn into_list(self) -> Vec<Message> {
        // A copy that was cut short sorts just before the whole one.
        let mut messages: Vec<Message> = Vec::new();
        let mut whole = String::new();
        for (spelling, message) in self.0.into_iter().rev() {
            let is_cut = !message.figures.missing(message.kind).is_empty() || message.ends_at.is_some();
            match messages.last_mut() {
                // The error's class is named in many places, and mostly just before its message.
                Some(_) if message.figures.0.is_empty() => {}
                Some(last) if is_cut && whole.starts_with(&spelling) => {
                    last.lines.extend(message.lines.into_iter().filter(|_| message.file == last.file))
                }
                _ => {
                    whole = spelling;
                    messages.push(message);
                }
            }
        }
        for message in &mut messages {
            message.lines.sort_unstable();
            message.lines.dedup();
        }
        messages.sort_by_key(|message| (message.file.clone(), message.lines[0]));
        messages
    }
}

fn spelling(message: &Message) -> String {
    let figures = serde_json::to_string(&message.figures).expect("figures are numbers and names");
    match (message.figures.0.is_empty(), message.kind) {
        (true, Kind::MemoryMonitor) => String::new(),
        _ => format!("{:?}{}", message.kind, figures.trim_end_matches('}')),
    }
}

/// Reads figures for as long as they follow one another: a later line may have the same labels.
fn read(opening: &Captures, rest: &str) -> Message {
    // Logs kept as JSON or HTML have their white space spelled out.
    let rest = rest.replace("\\n", "\n").replace("\\r", "\n").replace("\\t", " ").replace("&nbsp;", " ");
    let mut kind = opening.name("monitor").map(|_| Kind::MemoryMonitor);
    kind = kind.or(opening.name("slots").map(|_| Kind::SlotLimit));
    let (mut figures, mut ends_at) = (Figures::default(), None);
    let mut labels = LABEL.captures_iter(&rest).peekable();
    let lead = labels.peek().map_or("", |first| &rest[..first.get_match().start()]);
    let mut goes_on = is_one_line(lead) || matches!(without_noise(lead).as_str(), "" | ":");
    while goes_on && let Some(label) = labels.next() {
        let next = labels.peek().map(|next| next.get_match().start());
        let text = &rest[label.get_match().end()..next.unwrap_or(rest.len())];
        let Some(index) = label.iter().skip(1).position(|group| group.is_some()) else {
            goes_on = is_one_line(text);
            continue;
        };
        let field = LABELS[index].0;
        if figures.0.contains_key(&field) || *kind.get_or_insert(field.kind()) != field.kind() {
            break;
        }
        let (own, is_closed) = text.split_once('}').map_or((text, false), |(own, _)| (own, true));
        let joined = field.parse(&without_noise(own)).filter(|_| next.is_some() || is_closed);
        goes_on = !is_closed && (joined.is_some() || is_one_line(text));
        let first_line = own.split(['\n', '\r']).next().unwrap_or_default();
        let value = joined.clone().or_else(|| leading_value(field, first_line));
        let is_last = joined.is_none() && value.is_some() && value == field.parse(&without_noise(first_line));
        let is_size = matches!(value, Some(Value::Whole(_))) && field.kind() == Kind::MemoryMonitor;
        ends_at = (is_last && is_size).then_some(field);
        figures.0.extend(value.map(|value| (field, value)));
    }
    Message {
        kind: kind.unwrap_or(Kind::MemoryMonitor),
        file: None,
        lines: Vec::new(),
        figures,
        ends_at,
        has_vendor_prefix: opening.name("vendor").is_some(),
    }
}

/// The value that other text follows. A rounded size such as `4 GB` is not Hive's figure.
fn leading_value(field: Field, text: &str) -> Option<Value> {
    let mut words = text.split(is_noise).filter(|word| !word.is_empty());
    let (first, second) = (words.next()?, words.next().unwrap_or_default());
    let both = format!("{first}{second}");
    match field {
        Field::Input | Field::EstimatedKeys => field.parse(first).or_else(|| field.parse(&both)),
        _ if second.starts_with(char::is_alphabetic) && both.parse::<Bytes>().is_ok() => None,
        _ => field.parse(first),
    }
}

fn is_noise(c: char) -> bool {
    c.is_whitespace() || NOISE.contains(&c)
}

fn without_noise(text: &str) -> String {
    text.replace(is_noise, "")
}

fn is_one_line(text: &str) -> bool {
    !text.contains(['\n', '\r'])
}
