//! The names in `\p{...}`.

use super::class::NOTHING;
use super::scanner::Flags;
use super::{Parsed, Refusal};

const GRAPHIC: &str = r"[^\s\p{Cc}\p{Cn}]";
const ALPHANUMERIC: &str = r"\p{Alphabetic}\d";
const HEX_DIGIT: &str = r"\d\p{Hex_Digit}";

/// Each POSIX class, with its members in ASCII and in Unicode.
const POSIX: [(&str, &str, &str); 13] = [
    ("Lower", "a-z", r"\p{Lowercase}"),
    ("Upper", "A-Z", r"\p{Uppercase}"),
    ("ASCII", r"\x{0}-\x{7F}", r"\x{0}-\x{7F}"),
    ("Alpha", "A-Za-z", r"\p{Alphabetic}"),
    ("Digit", "0-9", r"\d"),
    ("Alnum", "0-9A-Za-z", ALPHANUMERIC),
    ("Punct", r"\x{21}-\x{2F}\x{3A}-\x{40}\x{5B}-\x{60}\x{7B}-\x{7E}", r"\p{P}"),
    ("Graph", r"\x{21}-\x{7E}", GRAPHIC),
    ("Print", r"\x{20}-\x{7E}", r"[^\p{Zl}\p{Zp}\p{Cc}\p{Cn}]"),
    ("Blank", r"\x{20}\t", r"\p{Zs}\t"),
    ("Cntrl", r"\x{0}-\x{1F}\x{7F}", r"\p{Cc}"),
    ("XDigit", "0-9A-Fa-f", HEX_DIGIT),
    ("Space", r"\x{20}\t-\r", r"\s"),
];

/// Names that stand alone, beside the general categories.
const PLAIN: [(&str, &str); 17] = [
    ("all", r"\x{0}-\x{10FFFF}"),
    ("L1", r"\x{0}-\x{FF}"),
    ("LD", r"\p{L}\d"),
    ("LC", r"\p{Lu}\p{Ll}\p{Lt}"),
    ("Cs", NOTHING),
    ("javaLowerCase", r"\p{Lowercase}"),
    ("javaUpperCase", r"\p{Uppercase}"),
    ("javaTitleCase", r"\p{Lt}"),
    ("javaAlphabetic", r"\p{Alphabetic}"),
    ("javaIdeographic", r"\p{Ideographic}"),
    ("javaDigit", r"\d"),
    ("javaDefined", r"\P{Cn}"),
    ("javaLetter", r"\p{L}"),
    ("javaLetterOrDigit", r"\p{L}\d"),
    ("javaSpaceChar", r"\p{Z}"),
    ("javaISOControl", r"\p{Cc}"),
    ("javaWhitespace", r"[\s\x{1C}-\x{1F}&&[^\x{85}\x{A0}\x{2007}\x{202F}]]"),
];

/// Names after `Is`, beside those of categories, POSIX classes and scripts.
const BINARY: [(&str, &str); 15] = [
    ("ALPHABETIC", r"\p{Alphabetic}"),
    ("ASSIGNED", r"\P{Cn}"),
    ("CONTROL", r"\p{Cc}"),
    ("HEXDIGIT", HEX_DIGIT),
    ("IDEOGRAPHIC", r"\p{Ideographic}"),
    ("JOINCONTROL", r"\p{Join_Control}"),
    ("LETTER", r"\p{L}"),
    ("LOWERCASE", r"\p{Lowercase}"),
    ("NONCHARACTERCODEPOINT", r"\p{Noncharacter_Code_Point}"),
    ("TITLECASE", r"\p{Lt}"),
    ("PUNCTUATION", r"\p{P}"),
    ("UPPERCASE", r"\p{Uppercase}"),
    ("WHITESPACE", r"\s"),
    ("WORD", r"\w"),
    ("EMOJI", r"\p{Emoji}"),
];

/// The blocks in common use. `regex-syntax` has no table of them.
const BLOCKS: [(&str, u32, u32); 22] = [
    ("BASICLATIN", 0x0, 0x7F),
    ("LATIN1SUPPLEMENT", 0x80, 0xFF),
    ("LATINEXTENDEDA", 0x100, 0x17F),
    ("LATINEXTENDEDB", 0x180, 0x24F),
    ("COMBININGDIACRITICALMARKS", 0x300, 0x36F),
    ("GREEK", 0x370, 0x3FF),
    ("CYRILLIC", 0x400, 0x4FF),
    ("HEBREW", 0x590, 0x5FF),
    ("ARABIC", 0x600, 0x6FF),
    ("DEVANAGARI", 0x900, 0x97F),
    ("THAI", 0xE00, 0xE7F),
    ("GENERALPUNCTUATION", 0x2000, 0x206F),
    ("CURRENCYSYMBOLS", 0x20A0, 0x20CF),
    ("MISCELLANEOUSSYMBOLS", 0x2600, 0x26FF),
    ("CJKSYMBOLSANDPUNCTUATION", 0x3000, 0x303F),
    ("HIRAGANA", 0x3040, 0x309F),
    ("KATAKANA", 0x30A0, 0x30FF),
    ("CJKUNIFIEDIDEOGRAPHS", 0x4E00, 0x9FFF),
    ("HANGULSYLLABLES", 0xAC00, 0xD7AF),
    ("HALFWIDTHANDFULLWIDTHFORMS", 0xFF00, 0xFFEF),
    ("MISCELLANEOUSSYMBOLSANDPICTOGRAPHS", 0x1F300, 0x1F5FF),
    ("EMOTICONS", 0x1F600, 0x1F64F),
];

/// The members of the named class, to be put in brackets.
pub fn members(name: &str, flags: Flags) -> Parsed<String> {
    let members = if let Some((key, value)) = name.split_once('=') {
        match key.to_ascii_lowercase().as_str() {
            "sc" | "script" => unicode("sc", value),
            "gc" | "general_category" => plain(value, false),
            "blk" | "block" => return block(value),
            _ => None,
        }
    } else if let Some(name) = name.strip_prefix("In") {
        return block(name);
    } else if let Some(name) = name.strip_prefix("Is") {
        let posix = POSIX.iter().find(|(known, ..)| known.eq_ignore_ascii_case(name)).map(|class| class.2.into());
        posix.or_else(|| look_up(&BINARY, &bare(name))).or_else(|| plain(name, true)).or_else(|| unicode("sc", name))
    } else {
        plain(name, flags.unicode_classes)
    };
    match members.as_deref() {
        Some("a-z" | "A-Z") if flags.ignore_case => Ok("A-Za-z".into()),
        Some(r"\p{gc=Lu}" | r"\p{gc=Ll}" | r"\p{gc=Lt}") if flags.ignore_case => Ok(r"\p{Lu}\p{Ll}\p{Lt}".into()),
        Some(r"\p{Lowercase}" | r"\p{Uppercase}" | r"\p{Lt}") if flags.ignore_case => Ok(r"\p{Cased}".into()),
        None if name.starts_with("java") => Err(Refusal::Unsupported(format!(r"\p{{{name}}}"))),
        _ => members.ok_or(Refusal::Malformed(r"a \p has an unknown name (a script is written \p{IsGreek})")),
    }
}

fn plain(name: &str, unicode_classes: bool) -> Option<String> {
    if let Some(&(_, in_ascii, in_unicode)) = POSIX.iter().find(|(known, ..)| *known == name) {
        return Some(if unicode_classes { in_unicode } else { in_ascii }.into());
    }
    let is_category = matches!(name.as_bytes(), [b'A'..=b'Z'] | [b'A'..=b'Z', b'a'..=b'z']);
    look_up(&PLAIN, name).or_else(|| unicode("gc", name).filter(|_| is_category))
}

/// The class of one value of a Unicode property, if `regex-syntax` knows it.
fn unicode(property: &str, value: &str) -> Option<String> {
    let class = format!(r"\p{{{property}={value}}}");
    (value.chars().all(|c| c.is_ascii_alphabetic() || c == '_') && regex_syntax::parse(&class).is_ok()).then_some(class)
}

fn block(name: &str) -> Parsed<String> {
    match BLOCKS.iter().find(|(known, ..)| *known == bare(name)) {
        Some((_, first, last)) => Ok(format!(r"\x{{{first:X}}}-\x{{{last:X}}}")),
        None => Err(Refusal::Unsupported(format!("the Unicode block {}", flinkc_core::error::quoted(name)))),
    }
}

fn look_up(table: &[(&str, &str)], name: &str) -> Option<String> {
    table.iter().find(|(known, _)| *known == name).map(|&(_, members)| members.into())
}

fn bare(name: &str) -> String {
    name.replace([' ', '_', '-'], "").to_ascii_uppercase()
}
