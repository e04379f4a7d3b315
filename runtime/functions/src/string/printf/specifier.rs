//! Reads a format: text with specifiers of the form `%[index$][flags][width][.precision]conversion`.

pub enum Piece {
    Text(String),
    Specifier(Specifier),
    /// The rest of the format, from a specifier that Java refuses.
    Malformed(String),
}

pub struct Specifier {
    /// As it was written.
    pub text: String,
    /// The value to print, counted from 0.
    pub argument: Option<usize>,
    flags: String,
    pub width: usize,
    pub precision: Option<usize>,
    /// Its letter, in lower case.
    pub conversion: char,
    pub upper_case: bool,
    /// The letter after `%t`.
    pub field: char,
}

pub fn parse(mut format: &str) -> Vec<Piece> {
    let (mut pieces, mut arguments) = (Vec::new(), Arguments::default());
    while let Some(at) = format.find('%') {
        pieces.push(Piece::Text(format[..at].into()));
        format = &format[at..];
        let (piece, length) = match Specifier::parse(format, &mut arguments) {
            _ if format.starts_with("%n") => (Piece::Text("\n".into()), 2),
            Some(specifier) => {
                let length = specifier.text.len();
                (Piece::Specifier(specifier), length)
            }
            None => (Piece::Malformed(format.into()), format.len()),
        };
        pieces.push(piece);
        format = &format[length..];
    }
    pieces.push(Piece::Text(format.into()));
    pieces
}

/// Which values the specifiers so far have taken.
#[derive(Default)]
struct Arguments {
    /// How many were taken in order, without an index.
    in_order: usize,
    last: Option<usize>,
}

impl Specifier {
    pub fn has(&self, flag: char) -> bool {
        self.flags.contains(flag)
    }

    fn parse(format: &str, arguments: &mut Arguments) -> Option<Self> {
        let mut rest = &format[1..];
        let (digits, after) = span(rest, |c| c.is_ascii_digit());
        let mut index = None;
        if let Some(after) = after.strip_prefix('$') {
            (index, rest) = (Some(number(digits)?.checked_sub(1)?), after);
        }
        let (flags, rest) = span(rest, |c| "-#+ 0,(<".contains(c));
        let (width, mut rest) = span(rest, |c| c.is_ascii_digit());
        let mut precision = None;
        if let Some(after) = rest.strip_prefix('.') {
            let (digits, after) = span(after, |c| c.is_ascii_digit());
            (precision, rest) = (Some(number(digits)?), after);
        }
        let mut letters = rest.chars();
        let letter = letters.next().filter(|&letter| "bBhHsScCdoxXeEfgGaAtT%".contains(letter))?;
        let conversion = letter.to_ascii_lowercase();
        let field = if conversion == 't' { letters.next().filter(|&c| super::time::FIELDS.contains(c))? } else { ' ' };
        let argument = match index {
            _ if conversion == '%' => None,
            _ if flags.contains('<') => Some(arguments.last?),
            Some(index) => Some(index),
            None => {
                arguments.in_order += 1;
                Some(arguments.in_order - 1)
            }
        };
        arguments.last = argument.or(arguments.last);
        let specifier = Self {
            text: format[..format.len() - letters.as_str().len()].into(),
            argument,
            flags: flags.into(),
            width: if width.is_empty() { 0 } else { number(width)? },
            precision,
            conversion,
            upper_case: letter != conversion,
            field,
        };
        specifier.is_consistent().then_some(specifier)
    }

    fn is_consistent(&self) -> bool {
        let (allowed, takes_precision) = match self.conversion {
            'b' | 'h' | 's' => ("<-", true),
            'c' | 't' => ("<-", false),
            'd' => ("<-+ 0,(", false),
            'o' | 'x' => ("<-#0", false),
            'e' => ("<-#+ 0(", true),
            'f' => ("<-#+ 0,(", true),
            'g' => ("<-+ 0,(", true),
            'a' => ("<-#+ 0", true),
            _ => ("-", false),
        };
        let clash = self.has('+') && self.has(' ') || self.has('-') && self.has('0');
        let lacks_width = self.width == 0 && (self.has('-') || self.has('0'));
        self.flags.char_indices().all(|(at, flag)| allowed.contains(flag) && self.flags.find(flag) == Some(at))
            && (takes_precision || self.precision.is_none())
            && !(clash || lacks_width)
    }
}

/// The leading characters that pass `test`, and the rest.
fn span(text: &str, test: impl Fn(char) -> bool) -> (&str, &str) {
    text.split_at(text.find(|c| !test(c)).unwrap_or(text.len()))
}

fn number(digits: &str) -> Option<usize> {
    digits.parse::<i32>().ok()?.try_into().ok()
}
