//! Auditing two corpora for overlap and disagreement.

use std::path::Path;

use relscope_audit::Audit;
use relscope_corpus::Mapping;

use crate::{Context, Error, Input, StoredRun, access::Access, folder, input, protected::Protected};

/// Compares two corpora, with at most this many `examples` of each finding. If `page` is given, it also writes the
/// findings there as HTML.
///
/// `mapping` is a file, `science` or `none`. Without one, `science` is used if the corpora have all of its labels.
pub fn audit(
    inputs: [&Input; 2],
    mapping: Option<&str>,
    examples: usize,
    page: Option<&Path>,
    context: &Context,
) -> Result<Audit, Error> {
    if let Some(path) = page {
        let mut protected = Protected::new(inputs, context);
        if let Some(mapping) = mapping {
            protected.add_file(mapping);
        }
        protected.check(path)?;
    }
    let mut notes = Vec::new();
    let corpora = [inputs[0].load_labelled(&mut notes, context)?, inputs[1].load_labelled(&mut notes, context)?];
    let audit = context.noting(&mut notes, |notes| {
        let fits = Mapping::science().check(corpora.iter().flat_map(|corpus| &corpus.documents)).is_ok();
        let name = mapping.or(fits.then_some(Mapping::SCIENCE));
        let found = input::mapping(name, &corpora)?;
        if let Some(name) = name.filter(|_| found != Mapping::default()) {
            notes.push(format!(
                "Labels and directions follow the mapping {name}. The mapping none leaves them as they are"
            ));
        }
        Ok::<_, Error>(Audit::of(
            corpora.each_ref().map(|corpus| (&*corpus.name, &*corpus.documents)),
            &found,
            examples,
        ))
    })?;
    if let Some(path) = page {
        // The page quotes the sentences of a run, and so is as private as that run.
        let mut access = Access::default();
        for input in inputs {
            if StoredRun::is_at(input.name.as_ref()) {
                access = access.and(folder::access_outside(input.name.as_ref()));
            }
        }
        folder::page::write(path, &audit.page(&notes), access)?;
    }
    Ok(audit)
}
