//! Letter case.

use flinkc_core::Context;
use flinkc_declare::function;

/// `text` in upper case.
#[function("UPPER(text STRING) -> TYPE OF text", example = "UPPER('Köln')" => "KÖLN")]
#[inline]
fn upper<'a>(cx: &'a Context, text: &'a [u8]) -> &'a [u8] {
    change_case(cx, text, <[u8]>::make_ascii_uppercase, str::to_uppercase)
}

/// `text` in lower case.
#[function("LOWER(text STRING) -> TYPE OF text", example = "LOWER('KÖLN')" => "köln")]
#[inline]
pub(super) fn lower<'a>(cx: &'a Context, text: &'a [u8]) -> &'a [u8] {
    change_case(cx, text, <[u8]>::make_ascii_lowercase, str::to_lowercase)
}

#[inline]
fn change_case<'a>(cx: &'a Context, text: &[u8], ascii: impl Fn(&mut [u8]), unicode: fn(&str) -> String) -> &'a [u8] {
    if !text.is_ascii() {
        return cx.bytes(unicode(cx.decode(text)).as_bytes());
    }
    let copy = cx.bytes(text);
    ascii(copy);
    copy
}

/// `text` with each word's first letter in upper case and the rest in lower case. A word is a run of ASCII letters
/// and digits.
#[function("INITCAP(text STRING) -> TYPE OF text", example = "INITCAP('o''neil mc-KAY')" => "O'Neil Mc-Kay")]
fn initcap<'a>(cx: &'a Context, text: &[u8]) -> &'a [u8] {
    let copy = cx.bytes(text);
    for word in copy.split_mut(|byte| !byte.is_ascii_alphanumeric()) {
        if let [first, rest @ ..] = word {
            first.make_ascii_uppercase();
            rest.make_ascii_lowercase();
        }
    }
    copy
}
