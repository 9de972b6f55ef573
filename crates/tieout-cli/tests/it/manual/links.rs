//! Links within the repository lead to a file, and to a heading in it.

use pulldown_cmark::{Event, Tag, TagEnd};

use super::{events, files, pages, read, top};

/// As GitHub makes it.
pub(super) fn anchor(heading: &str) -> String {
    let is_kept = |c: &char| c.is_alphanumeric() || matches!(c, ' ' | '-' | '_');
    heading.to_lowercase().chars().filter(is_kept).collect::<String>().replace(' ', "-")
}

fn anchors(text: &str) -> Vec<String> {
    let (mut anchors, mut heading) = (Vec::new(), String::new());
    for event in events(text) {
        match event {
            Event::Start(Tag::Heading { .. }) => heading.clear(),
            Event::Text(words) | Event::Code(words) => heading += &words,
            Event::End(TagEnd::Heading(_)) => anchors.push(anchor(&heading)),
            _ => {}
        }
    }
    anchors
}

fn links(text: &str) -> impl Iterator<Item = String> {
    events(text).filter_map(|event| match event {
        Event::Start(Tag::Link { dest_url, .. } | Tag::Image { dest_url, .. }) if !dest_url.contains(':') => {
            Some(dest_url.into_string())
        }
        _ => None,
    })
}

#[test]
fn no_link_is_broken() {
    let mut broken = Vec::new();
    for (name, text) in pages() {
        for link in links(&text) {
            let (file, heading) = link.split_once('#').unwrap_or((&link, ""));
            let page = top().join(&name);
            let target = if file.is_empty() { page } else { page.parent().unwrap().join(file) };
            let has_heading = || {
                std::fs::read_to_string(&target)
                    .is_ok_and(|text| anchors(&text).iter().any(|each| each == heading))
            };
            if !target.exists() || !heading.is_empty() && !has_heading() {
                broken.push(format!("{name}: {link}"));
            }
        }
    }
    assert_eq!(broken, [""; 0]);
}

#[test]
fn the_readme_lists_every_page() {
    let listed: Vec<_> = links(&read("README.md")).collect();
    let mut unlisted = files("docs");
    unlisted.retain(|name| name.ends_with(".md") && !listed.contains(name));
    assert_eq!(unlisted, [""; 0]);
}
