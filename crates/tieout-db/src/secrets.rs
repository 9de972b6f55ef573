//! Keeps passwords and tokens out of text that people see.

pub(crate) const MASK: &str = "***";

/// Whether an option of this name holds a secret.
pub(crate) fn is_secret(option: &str) -> bool {
    const WORDS: [&str; 16] = [
        "password",
        "passwd",
        "pwd",
        "passphrase",
        "passcode",
        "secret",
        "token",
        "privatekey",
        "privkey",
        "apikey",
        "accesskey",
        "accountkey",
        "authorization",
        "credentials",
        "connect",
        "signature",
    ];
    let option = option.to_ascii_lowercase();
    let joined = option.replace(['_', '-', '.', ' '], "");
    let names_no_value = ["_path", "_file", "timeout"].iter().any(|end| option.ends_with(end));
    (WORDS.iter().any(|word| joined.contains(word)) && !names_no_value) || ["uri", "sig"].contains(&&*option)
}

/// `text` without any of `secrets`.
pub fn masked<'a>(text: &str, secrets: impl IntoIterator<Item = &'a str>) -> String {
    let mut secrets: Vec<_> = secrets.into_iter().filter(|secret| !secret.is_empty()).collect();
    // One secret may hold another.
    secrets.sort_unstable_by_key(|secret| (std::cmp::Reverse(secret.len()), *secret));
    secrets.dedup();
    secrets.into_iter().fold(text.to_owned(), |text, secret| text.replace(secret, MASK))
}

/// `text` without the passwords and secret options of any URL in it, however malformed.
pub fn mask_urls(text: &str) -> String {
    let mut lines = text.split_inclusive('\n').map(|line| {
        let Some(start) = line.find("://").map(|at| at + 3) else { return line.to_owned() };
        let (scheme, mut rest) = (&line[..start], line[start..].to_owned());
        if let Some(at) = rest.rfind('@')
            && let Some(colon) = rest[..at].find(':')
        {
            rest.replace_range(colon + 1..at, MASK);
        }
        // Any part of a web address's query string may be what signs it.
        let is_web = ["http://", "https://"].iter().any(|web| scheme.to_ascii_lowercase().ends_with(web));
        let end = rest.find([' ', '\'', '\n']).unwrap_or(rest.len());
        if let Some(query) = rest[..end].find('?').filter(|_| is_web) {
            rest.replace_range(query + 1..end, MASK);
        }
        // An ODBC connection string has a syntax of its own, in which a password may hold anything.
        if (scheme.contains("odbc") || rest.contains("odbc_connect"))
            && let Some(at) = rest.find('=')
        {
            let kept = rest.trim_end_matches('\n').len();
            rest.replace_range(at + 1..kept, MASK);
        }
        let masked = rest.split_inclusive(['?', '&', ';']).map(|option| match option.split_once('=') {
            Some((name, value)) if is_secret(name) => {
                let kept = value.trim_end_matches(['?', '&', ';', '\'', '\n']).len();
                format!("{name}={MASK}{}", &value[kept..])
            }
            _ => option.to_owned(),
        });
        scheme.to_owned() + &masked.collect::<String>()
    });
    lines.by_ref().collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn masks_whatever_a_url_may_hide() {
        for (text, masked) in [
            ("unexpected 'pg://me:s@cr/et w@h/db' found", "unexpected 'pg://me:***@h/db' found"),
            ("x://h/db?sslmode=require&password=abc&a=b", "x://h/db?sslmode=require&password=***&a=b"),
            ("unexpected 'https://h/a.csv?sv=1&sig=abc' found", "unexpected 'https://h/a.csv?***' found"),
            ("sc://h/;x-api-key=abc;x-team=red", "sc://h/;x-api-key=***;x-team=red"),
            ("wasbs://box/a.csv?sv=1&sig=abc", "wasbs://box/a.csv?sv=1&sig=***"),
            ("odbc://DSN=x;PWD={a;b}", "odbc://DSN=***"),
            ("x://me@h:5432/db\nno: URL@here", "x://me@h:5432/db\nno: URL@here"),
        ] {
            assert_eq!(mask_urls(text), masked);
        }
    }

    #[test]
    fn a_secret_that_holds_another_is_masked_whole() {
        assert_eq!(masked("no: hush, hush-hush", ["hush", "", "hush-hush"]), "no: ***, ***");
    }

    #[test]
    fn a_secret_after_a_mistyped_mark_is_not_taken_for_a_name() {
        for url in ["mssql://host;accessToken=hush", "snowflake://me@account/db&token=hush"] {
            let error = url.parse::<crate::Connection>().unwrap_err().to_string();
            assert!(error.contains("do not follow a `?`") && !error.contains("hush"), "{error}");
        }
    }
}
