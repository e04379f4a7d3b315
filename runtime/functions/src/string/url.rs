//! URLs and IP addresses.

use std::net::{Ipv4Addr, Ipv6Addr};

use flinkc_core::row::check_size;
use flinkc_core::{Context, Result};
use flinkc_declare::function;

use super::radix::{UPPER_DIGITS, hex_pair, parse_hex_pair};

/// One part of `url`: `'PROTOCOL'`, `'AUTHORITY'`, `'USERINFO'`, `'HOST'`, `'FILE'` (the path with the query), `'PATH'`,
/// `'QUERY'` or `'REF'`. NULL if there is no such part, or the protocol is not http, https, ftp, file, jar or mailto.
#[function(
    "PARSE_URL(url STRING, part STRING) -> STRING",
    example = "PARSE_URL('https://example.com:8080/a?b=1', 'HOST')" => "example.com",
)]
fn parse_url<'a>(url: &'a str, part: &[u8]) -> Option<&'a str> {
    let url = Url::parse(url)?;
    match part {
        b"PROTOCOL" => Some(url.protocol),
        b"AUTHORITY" => url.authority,
        b"USERINFO" => url.user,
        b"HOST" => Some(url.host),
        b"FILE" => Some(url.file),
        b"PATH" => Some(url.path),
        b"QUERY" => url.query,
        b"REF" => url.fragment,
        _ => None,
    }
}

/// With the part `'QUERY'`, the first value of the parameter `key`, not decoded.
#[function(
    "PARSE_URL(url STRING, part STRING, key STRING) -> STRING",
    example = "PARSE_URL('https://example.com/a?b=1&c=2', 'QUERY', 'c')" => "2",
)]
fn parse_url_parameter<'a>(url: &'a str, part: &[u8], key: &str) -> Option<&'a str> {
    let query = parse_url(url, part).filter(|_| part == b"QUERY")?;
    query.split('&').find_map(|parameter| parameter.strip_prefix(key)?.strip_prefix('='))
}

/// A URL, cut as Java cuts it: nothing is decoded or normalized, and only the protocol, host and port are checked.
struct Url<'a> {
    protocol: &'static str,
    authority: Option<&'a str>,
    user: Option<&'a str>,
    host: &'a str,
    file: &'a str,
    path: &'a str,
    query: Option<&'a str>,
    fragment: Option<&'a str>,
}

impl<'a> Url<'a> {
    fn parse(text: &'a str) -> Option<Self> {
        let (mut scheme, mut rest) = text.trim_matches(|c| c <= ' ').split_once(':')?;
        if scheme.eq_ignore_ascii_case("url") {
            (scheme, rest) = rest.split_once(':')?;
        }
        let protocols = ["https", "http", "ftp", "file", "jar", "mailto"];
        let protocol = protocols.into_iter().find(|known| known.eq_ignore_ascii_case(scheme))?;
        let (rest, fragment) = cut(rest, '#');
        let (authority, file) = match rest.strip_prefix("//").filter(|rest| !rest.starts_with("//")) {
            Some(rest) => {
                let (authority, file) = rest.split_at(rest.find(['/', '?']).unwrap_or(rest.len()));
                (Some(authority), file)
            }
            None => (None, rest),
        };
        let (user, address) = match cut(authority.unwrap_or_default(), '@') {
            (address, None) => (None, address),
            (_, Some(address)) if address.contains('@') => (None, ""),
            (user, Some(address)) => (Some(user), address),
        };
        let (path, query) = cut(file, '?');
        Some(Self { protocol, authority, user, host: host(address)?, file, path, query, fragment })
    }
}

/// The host of `host[:port]`, if both are well formed.
fn host(address: &str) -> Option<&str> {
    let end = match address.strip_prefix('[') {
        Some(bracketed) => {
            let (inner, _) = bracketed.split_once(']')?;
            cut(inner, '%').0.parse::<Ipv6Addr>().ok()?;
            inner.len() + "[]".len()
        }
        None => address.find(':').unwrap_or(address.len()),
    };
    let (host, port) = address.split_at(end);
    let valid = matches!(port, "" | ":") || port.strip_prefix(':')?.parse::<i32>().ok()? >= -1;
    valid.then_some(host)
}

/// What comes before the first `mark`, and what after it.
fn cut(text: &str, mark: char) -> (&str, Option<&str>) {
    text.split_once(mark).map_or((text, None), |(before, after)| (before, Some(after)))
}

/// `text` as an HTML form encodes it: a space as `+`, and all but ASCII letters, digits and `-_.*` as `%` codes.
#[function("URL_ENCODE(text STRING) -> STRING", example = "URL_ENCODE('tea & café')" => "tea+%26+caf%C3%A9")]
fn url_encode<'a>(cx: &'a Context, text: &[u8]) -> Result<&'a [u8]> {
    cx.try_build(|out| {
        for &byte in text {
            match byte {
                b'a'..=b'z' | b'A'..=b'Z' | b'0'..=b'9' | b'-' | b'_' | b'.' | b'*' => out.push(byte),
                b' ' => out.push(b'+'),
                _ => out.extend([b'%'].into_iter().chain(hex_pair(byte, UPPER_DIGITS))),
            }
        }
        check_size(out.len())
    })
}

/// The reverse of `URL_ENCODE`, or NULL if a `%` is not followed by two hexadecimal digits.
#[function("URL_DECODE(text STRING) -> STRING", example = "URL_DECODE('tea+%26+caf%C3%A9')" => "tea & café")]
fn url_decode<'a>(cx: &'a Context, text: &[u8]) -> Option<&'a str> {
    let mut bytes = text.iter().copied();
    let mut decode = |out: &mut Vec<u8>| {
        while let Some(byte) = bytes.next() {
            out.push(match byte {
                b'+' => b' ',
                b'%' => parse_hex_pair([bytes.next()?, bytes.next()?])?,
                _ => byte,
            });
        }
        Some(())
    };
    cx.try_build(|out| decode(out).ok_or(())).ok().map(|bytes| cx.decode(bytes))
}

/// The number of a dotted IPv4 address, or NULL if it is malformed. A short form leaves out zeros before its last
/// part, so `127.1` is `127.0.0.1`.
#[function("INET_ATON(address STRING) -> BIGINT", example = "INET_ATON('10.0.1.2')" => "167772418")]
fn inet_aton(address: &[u8]) -> Option<i64> {
    let octet = |digits: &[u8]| {
        let push = |octet: u8, &digit: &u8| octet.checked_mul(10)?.checked_add(char::from(digit).to_digit(10)? as u8);
        digits.iter().try_fold(0, push).filter(|_| !digits.is_empty())
    };
    let mut parts = address.split(|&byte| byte == b'.');
    let mut octets = [0, 0, 0, octet(parts.next_back()?)?];
    for (index, part) in parts.enumerate() {
        *octets[..3].get_mut(index)? = octet(part)?;
    }
    Some(u32::from_be_bytes(octets).into())
}

/// The dotted IPv4 address of `number`, or NULL if it is outside 0 to 4294967295.
#[function("INET_NTOA(number BIGINT) -> STRING", example = "INET_NTOA(167772418)" => "10.0.1.2")]
fn inet_ntoa(cx: &Context, number: i64) -> Option<&str> {
    u32::try_from(number).ok().map(|bits| cx.print(Ipv4Addr::from_bits(bits)))
}
