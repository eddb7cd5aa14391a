//! Writing where there is a link, a pipe or a private file.

use std::{
    fs,
    os::unix::fs::{FileTypeExt, PermissionsExt, symlink},
    process::Command,
};

use crate::sandbox::{QUICK, Sandbox};

const PRETRAIN: &str = "pretrain known.jsonl --encoder tiny-encoder --pretrain-epochs 1 --overwrite --out";
const PAGES: [&str; 2] = ["report run --out", "audit known.jsonl novel.jsonl --out"];

fn with_run() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.ok(&format!("discover novel.jsonl {QUICK} --out run"));
    sandbox
}

fn make_pipe(sandbox: &Sandbox, name: &str) {
    assert!(Command::new("mkfifo").arg(sandbox.path(name)).status().unwrap().success());
}

fn mode(sandbox: &Sandbox, name: &str) -> u32 {
    fs::metadata(sandbox.path(name)).unwrap().permissions().mode() & 0o777
}

fn set_mode(sandbox: &Sandbox, name: &str, mode: u32) {
    fs::set_permissions(sandbox.path(name), fs::Permissions::from_mode(mode)).unwrap();
}

#[test]
fn pipes_folders_and_broken_links_are_refused_and_stay() {
    let sandbox = with_run();
    make_pipe(&sandbox, "pipe");
    symlink("pipe", sandbox.path("to-pipe")).unwrap();
    symlink("nothing", sandbox.path("broken")).unwrap();
    for command in PAGES.into_iter().chain([PRETRAIN]) {
        for (name, kind) in [("pipe", "a pipe"), ("to-pipe", "a pipe"), ("broken", "a link"), ("cache", "a folder")] {
            sandbox.refuses(&format!("{command} {name}"), &[name, kind]);
        }
    }
    assert!(fs::metadata(sandbox.path("to-pipe")).unwrap().file_type().is_fifo());
    assert!(sandbox.path("to-pipe").is_symlink() && sandbox.path("broken").is_symlink());

    make_pipe(&sandbox, "run/report.html");
    sandbox.ok("correct run --name 0=first");
    fs::create_dir(sandbox.path("other")).unwrap();
    make_pipe(&sandbox, "other/run.json");
    sandbox.refuses(&format!("discover novel.jsonl {QUICK} --out other --overwrite"), &["run.json", "a pipe"]);
}

#[test]
fn a_link_stays_and_the_page_that_it_leads_to_is_written() {
    let sandbox = with_run();
    sandbox.write("site/page.html", "");
    symlink("../site/page.html", sandbox.path("run/report.html")).unwrap();
    sandbox.ok("report run");
    sandbox.ok("correct run --name 0=renamed");
    assert!(sandbox.path("run/report.html").is_symlink() && sandbox.read("site/page.html").contains("renamed"));

    // Quoting a report does not make a file one.
    let quoted = format!("Notes\n{}", sandbox.read("site/page.html"));
    sandbox.write("site/page.html", &quoted);
    for command in PAGES {
        sandbox.refuses(&format!("{command} run/report.html"), &["not a report"]);
        // The superuser can read it all the same, and finds that it is no report.
        set_mode(&sandbox, "site/page.html", 0o200);
        sandbox.refuses(&format!("{command} site/page.html"), &["page.html"]);
        set_mode(&sandbox, "site/page.html", 0o600);
    }
    assert_eq!(sandbox.read("site/page.html"), quoted);
}

#[test]
fn a_run_is_not_written_through_links_nor_over_what_an_input_links_to() {
    let sandbox = with_run();
    let before = sandbox.snapshot("run");
    fs::create_dir(sandbox.path("linked")).unwrap();
    for name in before.keys() {
        symlink(format!("../run/{name}"), sandbox.path(&format!("linked/{name}"))).unwrap();
    }
    let discover = |input: &str, out: &str| format!("discover {input} {QUICK} --seed 1 --out {out} --overwrite");
    for command in ["correct linked --name 0=first", "refine linked --epochs 1", &discover("novel.jsonl", "linked")] {
        sandbox.refuses(command, &["it is a link"]);
    }
    fs::create_dir(sandbox.path("texts")).unwrap();
    symlink("../run/assignments.jsonl", sandbox.path("texts/records.jsonl")).unwrap();
    symlink("run", sandbox.path("alias")).unwrap();
    for command in [
        "refine linked --epochs 1 --out run --overwrite",
        &discover("texts", "run"),
        &discover("texts/records.jsonl", "alias"),
    ] {
        sandbox.refuses(command, &["is also an input"]);
    }
    assert!(sandbox.snapshot("run") == before && sandbox.snapshot("linked") == before);
}

#[test]
fn a_private_run_stays_private() {
    let sandbox = with_run();
    let run = |arguments: &str| {
        let output = sandbox.command("umask 022", arguments).output().unwrap();
        assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    };
    run("report run --out public.html");
    assert_eq!(mode(&sandbox, "public.html"), mode(&sandbox, "run/run.json") & 0o644);
    for name in sandbox.snapshot("run").keys() {
        set_mode(&sandbox, &format!("run/{name}"), 0o600);
    }
    for command in [
        "correct run --name 0=first",
        "report run",
        "report run --out pages/report.html",
        "audit run known.jsonl --out pages/audit.html",
        "refine run --epochs 1",
        "refine run --epochs 1 --out refined",
        "classify --train known.jsonl --encoder tiny-encoder --epochs 1 --out run --overwrite",
    ] {
        run(command);
        let folders = ["run", "pages", "refined"].map(|name| walkdir::WalkDir::new(sandbox.path(name)));
        for file in folders.into_iter().flatten().flatten().filter(|entry| entry.file_type().is_file()) {
            assert_eq!(file.metadata().unwrap().permissions().mode() & 0o777, 0o600, "{command}: {:?}", file.path());
        }
    }

    // A file that is replaced keeps its own mode, also where the umask would give it less.
    set_mode(&sandbox, "public.html", 0o664);
    run("report run --out public.html");
    assert_eq!(mode(&sandbox, "public.html"), 0o664);
}
