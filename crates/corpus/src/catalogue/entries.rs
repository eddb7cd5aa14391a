//! The public data sets: those of Table 1 in Bassignana and Plank's survey, and three more.

use serde::Serialize;

use super::naming::FileNaming;
use crate::label::squeeze;

/// A public data set.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
pub struct Entry {
    /// The name that stands in place of a file.
    pub name: &'static str,
    /// What the makers call the data set.
    pub title: &'static str,
    /// Where the text comes from.
    pub domain: &'static str,
    /// How many relation types there are, as the survey counts them.
    pub relations: &'static str,
    /// The terms of use, as far as they are known. "None stated" is not permission.
    pub licence: &'static str,
    /// Who made the data set.
    pub credit: &'static str,
    /// How to get the data set, and what it lacks if it cannot be read.
    pub source: &'static str,
    /// Whether the data set marks entities in text, without which it cannot be read.
    pub readable: bool,
    /// The folders that the data set may lie in, the usual one first.
    #[serde(skip)]
    pub folders: &'static [&'static str],
    #[serde(skip)]
    pub(super) naming: FileNaming,
}

const UNSTATED: &str = "None stated";
const LDC: &str = "Licensed by the Linguistic Data Consortium";
const FEWREL_TERMS: &str = "MIT; the Wikipedia text is CC BY-SA";

/// The 17 data sets of the survey's Table 1, in its order.
pub const TABLE: [Entry; 17] = [
    Entry {
        name: "conll04",
        title: "CoNLL04",
        domain: "News articles",
        relations: "5",
        licence: "None stated; newswire text",
        credit: "Roth and Yih (2004); the JSON layout by Eberts and Ulges (2020)",
        source: "https://cogcomp.seas.upenn.edu/Data/ER/conll04.corp, or with splits from http://lavis.cs.hs-rm.de/storage/spert/public/datasets/conll04/",
        readable: true,
        folders: &["conll04"],
        naming: FileNaming::Conll04,
    },
    Entry {
        name: "ace",
        title: "ACE",
        domain: "News and conversations",
        relations: "24",
        licence: LDC,
        credit: "Doddington et al. (2004)",
        source: "Your own copy of LDC2006T06, converted to JSON Lines by DyGIE++'s scripts",
        readable: true,
        folders: &["ace", "ace05", "ace2005"],
        naming: FileNaming::Json,
    },
    Entry {
        name: "nyt",
        title: "NYT",
        domain: "New York Times articles",
        relations: "24-57",
        licence: "Not known",
        credit: "Riedel et al. (2010)",
        source: "Your own copy of NYT10, in OpenNRE's JSON Lines. No address is on record",
        readable: true,
        folders: &["nyt", "nyt10"],
        naming: FileNaming::Lines,
    },
    Entry {
        name: "semeval2007",
        title: "SemEval-2007",
        domain: "Sentences from the web",
        relations: "7",
        licence: "CC BY-SA 2.5",
        credit: "Girju, Hearst, Nakov, Nastase, Szpakowicz, Turney and Yuret (2007)",
        source: "https://github.com/davidsbatista/Annotated-Semantic-Relationships-Datasets",
        readable: true,
        folders: &["semeval2007"],
        naming: FileNaming::Semeval2007,
    },
    Entry {
        name: "semeval2010",
        title: "SemEval-2010",
        domain: "Sentences from the web",
        relations: "10",
        licence: "CC BY 3.0",
        credit: "Hendrickx et al. (2010)",
        source: "https://github.com/davidsbatista/Annotated-Semantic-Relationships-Datasets",
        readable: true,
        folders: &["semeval2010"],
        naming: FileNaming::Semeval2010,
    },
    Entry {
        name: "tacred",
        title: "TACRED",
        domain: "Newswire and web text",
        relations: "42",
        licence: LDC,
        credit: "Zhang et al. (2017)",
        source: "Your own copy of LDC2018T24, as JSON",
        readable: true,
        folders: &["tacred"],
        naming: FileNaming::Json,
    },
    Entry {
        name: "fs-tacred",
        title: "FSL TACRED",
        domain: "TACRED data",
        relations: "42",
        licence: "As TACRED, from which it is made",
        credit: "Sabo et al. (2021)",
        source: "Made from your own copy of TACRED by its authors' scripts. No address is on record",
        readable: true,
        folders: &["fs-tacred", "fsl-tacred"],
        naming: FileNaming::Json,
    },
    Entry {
        name: "dwie",
        title: "DWIE",
        domain: "Deutsche Welle articles",
        relations: "65",
        licence: "GPL-3.0 (the repository, which holds no article text)",
        credit: "Zaporojets, Deleu, Develder and Demeester (2021)",
        source: "https://github.com/klimzaporojets/DWIE, then its script, which downloads the articles' text",
        readable: true,
        folders: &["dwie"],
        naming: FileNaming::Json,
    },
    Entry {
        name: "scienceie",
        title: "ScienceIE",
        domain: "Scientific articles",
        relations: "2",
        licence: UNSTATED,
        credit: "Augenstein et al. (2017)",
        source: "https://scienceie.github.io/resources/scienceie2017_train.zip",
        readable: true,
        folders: &["scienceie"],
        naming: FileNaming::Brat,
    },
    Entry {
        name: "semeval2018",
        title: "SemEval-2018",
        domain: "NLP abstracts",
        relations: "6",
        licence: UNSTATED,
        credit: "Gábor, Buscaldi, Schumann, QasemiZadeh, Zargayouna and Charnois (2018)",
        source: "https://github.com/gkata/SemEval2018Task7",
        readable: true,
        folders: &["semeval2018"],
        naming: FileNaming::Semeval2018,
    },
    Entry {
        name: "scierc",
        title: "SciERC",
        domain: "Abstracts of AI proceedings",
        relations: "7",
        licence: UNSTATED,
        credit: "Luan, He, Ostendorf and Hajishirzi (2018)",
        source: "http://nlp.cs.washington.edu/sciIE/data/sciERC_processed.tar.gz",
        readable: true,
        folders: &["scierc"],
        naming: FileNaming::Json,
    },
    Entry {
        name: "googlere",
        title: "GoogleRE",
        domain: "Wikipedia",
        relations: "5",
        licence: "None stated; Wikipedia text",
        credit: "Google Research (2013)",
        source: "https://github.com/google-research-datasets/relation-extraction-corpus. It has no entity spans or names",
        readable: false,
        folders: &["googlere"],
        naming: FileNaming::Json,
    },
    Entry {
        name: "mlama",
        title: "mLAMA",
        domain: "GoogleRE data",
        relations: "5",
        licence: "CC BY-NC 4.0",
        credit: "Kassner, Dufter and Schütze (2021)",
        source: "http://cistern.cis.lmu.de/mlama/mlama1.1.zip. It has triples and templates, but no sentences or spans",
        readable: false,
        folders: &["mlama"],
        naming: FileNaming::Json,
    },
    Entry {
        name: "fewrel",
        title: "FewRel",
        domain: "Wikipedia",
        relations: "100",
        licence: FEWREL_TERMS,
        credit: "Han, Zhu, Yu, Wang, Yao, Liu and Sun (2018)",
        source: "https://github.com/thunlp/FewRel",
        readable: true,
        folders: &["fewrel"],
        naming: FileNaming::Fewrel,
    },
    Entry {
        name: "fewrel2",
        title: "FewRel 2.0",
        domain: "FewRel data and biomedical literature",
        relations: "100 + 25",
        licence: "MIT (the repository)",
        credit: "Gao et al. (2019)",
        source: "https://github.com/thunlp/FewRel: the PubMed files",
        readable: true,
        folders: &["fewrel", "fewrel2"],
        naming: FileNaming::Fewrel2,
    },
    Entry {
        name: "docred",
        title: "DocRED",
        domain: "Wikipedia and Wikidata",
        relations: "96",
        licence: "MIT",
        credit: "Yao et al. (2019); revised as Re-DocRED by Tan et al. (2022)",
        source: "https://github.com/tonytan48/Re-DocRED",
        readable: true,
        folders: &["redocred", "docred"],
        naming: FileNaming::Docred,
    },
    Entry {
        name: "smiler",
        title: "SMiLER",
        domain: "Wikipedia",
        relations: "36",
        licence: "CC BY-SA 3.0",
        credit: "Seganti et al. (2021)",
        source: "https://github.com/samsungnlp/smiler",
        readable: true,
        folders: &["smiler"],
        naming: FileNaming::Tsv,
    },
];

/// Data sets that can be read, but are not in the survey.
pub const OTHERS: [Entry; 3] = [
    Entry {
        name: "crossre",
        title: "CrossRE",
        domain: "Six domains, among them news, AI and science",
        relations: "17",
        licence: "GPL-3.0 (the repository); the news text has its own terms",
        credit: "Bassignana and Plank (2022)",
        source: "https://github.com/mainlp/CrossRE",
        readable: true,
        folders: &["crossre"],
        naming: FileNaming::Json,
    },
    Entry {
        name: "wiki80",
        title: "Wiki80",
        domain: "FewRel data",
        relations: "80",
        licence: "None stated; FewRel and OpenNRE are MIT",
        credit: "Han et al. (2019), from FewRel",
        source: "https://thunlp.oss-cn-qingdao.aliyuncs.com/opennre/benchmark/wiki80/wiki80_train.txt and wiki80_val.txt",
        readable: true,
        folders: &["wiki80"],
        naming: FileNaming::Lines,
    },
    Entry {
        name: "domains",
        title: "Domains",
        domain: "Twelve sets from many fields, each named as a split, as in domains:core",
        relations: "5 to 81 in a set",
        licence: "Each set has its own, which docs/domains.md lists",
        credit: "the makers of its twelve sets, whom docs/domains.md names",
        source: "Your own copies in doccano's JSON Lines. docs/domains.md lists their sources",
        readable: true,
        folders: &["domains"],
        naming: FileNaming::Json,
    },
];

/// Looks a data set up by its name, its title or a folder of its. Letter case and punctuation do not
/// matter. A split is no part of the name: take `:test` off first.
pub fn entry(name: &str) -> Option<&'static Entry> {
    // A path such as `./scierc` means that folder, and not the data set.
    if name.contains(['/', '\\', ':']) {
        return None;
    }
    let name = squeeze(name);
    let has_that_name =
        |entry: &&Entry| [entry.name, entry.title].iter().chain(entry.folders).any(|own| squeeze(own) == name);
    TABLE.iter().chain(&OTHERS).find(has_that_name)
}
