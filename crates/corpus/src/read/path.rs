//! What the name of a file tells. Names are relative, with `/` between folders.

/// The name without its folders.
pub fn base(name: &str) -> &str {
    name.rsplit('/').next().unwrap_or(name)
}

/// The folders, with the `/` that ends them.
pub fn folder(name: &str) -> &str {
    &name[..name.len() - base(name).len()]
}

/// The name with its folders, but without its extension.
pub fn stem(name: &str) -> &str {
    base(name).rfind('.').map_or(name, |dot| &name[..folder(name).len() + dot])
}

/// The extension in lower case, without its dot.
pub fn extension(name: &str) -> String {
    name[stem(name).len()..].trim_start_matches('.').to_lowercase()
}

/// False for what lies beside data in a folder: notes, settings, code, lists of labels and hidden files.
pub fn is_data(name: &str) -> bool {
    const NOTES: &str = "readme license licence copying notice changelog citation makefile";
    const DATA: &str = "ann csv tsv json jsonl xml xlsx";
    const LISTS: &str = "pid2name rel_info rel2id ner2id conll04_types";
    const OTHER: &str = "conf cfg ini toml yaml yml lock log bak py sh pl ipynb db";
    let hidden = |part: &str| (part.starts_with(['.', '~']) && !matches!(part, "." | "..")) || part == "__MACOSX";
    let stem = base(stem(name)).to_lowercase();
    // `citation_train.jsonl` is no note.
    let may_be_note = !DATA.split(' ').any(|data| extension(name) == data);
    let is_note = may_be_note && NOTES.split(' ').any(|note| stem.split(['.', '-', '_']).next() == Some(note));
    let is_list = LISTS.split(' ').any(|list| stem.ends_with(list));
    let is_other = OTHER.split(' ').any(|other| extension(name) == other);
    !(name.split('/').any(hidden) || is_note || is_list || is_other)
}
