//! The tasks' data, each read once.

use std::{cell::RefCell, collections::HashMap, rc::Rc};

use relscope_corpus::{Instance, Split};
use relscope_experiment::{Run, Task};
use relscope_learn::baselines::Baseline;
use relscope_run::{Kind, Settings, sha256};

use crate::{Context, Error, Input, input::Source};

#[derive(Default)]
pub struct Data(RefCell<HashMap<String, Rc<Loaded>>>);

struct Loaded {
    instances: Vec<Instance>,
    hash: String,
    notes: Vec<String>,
}

/// A run's instances, and its settings with what those decide.
pub struct Prepared {
    pub split: Split,
    pub settings: Settings,
    pub notes: Vec<String>,
}

/// Why some data of `task` is not at hand, if so.
pub fn lack(task: &Task, context: &Context) -> Option<Error> {
    let names = [&task.known.data, &task.novel.data].into_iter();
    names.filter(|name| Input::from(name).data_set().is_none()).find_map(|name| Source::find(name, context).err())
}

impl Data {
    /// A short hash of all of a task's data.
    pub fn hash(&self, task: &Task, context: &Context) -> Result<String, Error> {
        Ok(sha256(self.of(task, context)?.iter().map(|loaded| &loaded.hash))[..16].into())
    }

    /// Splits the data for `run`, and checks that its settings can be followed on that.
    pub fn prepare(&self, run: &Run<'_>, context: &Context) -> Result<Prepared, Error> {
        let ([known, novel], mut settings) = (self.of(run.task, context)?, run.settings.clone());
        let mut notes = [known.notes.as_slice(), &novel.notes].concat();
        let mut split = run.task.split([&known.instances, &novel.instances], run.scale, &mut settings, &mut notes)?;
        if !settings.uses_known() && !run.row.map {
            split.known.clear();
        }
        settings.clusters_for(split.pool_size())?;
        if settings.recipe.about().kind != Kind::Capl {
            Baseline::check(&settings, split.pool_size())?;
        }
        Ok(Prepared { split, settings, notes })
    }

    fn of(&self, task: &Task, context: &Context) -> Result<[Rc<Loaded>; 2], Error> {
        Ok([self.load(&task.known.data, context)?, self.load(&task.novel.data, context)?])
    }

    fn load(&self, name: &str, context: &Context) -> Result<Rc<Loaded>, Error> {
        if let Some(loaded) = self.0.borrow().get(name) {
            return Ok(loaded.clone());
        }
        let input = Input { entity_model: None, ..name.into() };
        let mut notes = Vec::from_iter(input.credit());
        let instances = input.load(None, &mut notes, context)?;
        let hash = sha256(instances.iter().flat_map(serde_json::to_vec));
        Ok(self.0.borrow_mut().entry(name.into()).or_insert(Rc::new(Loaded { instances, hash, notes })).clone())
    }
}
