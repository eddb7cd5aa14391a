//! Answers the browser's requests from the site's folder.

use std::{
    fs,
    path::{Component, Path},
    thread,
};

use tiny_http::{Header, Request, Response, Server};

use super::progress::Progress;

/// The script that shows the build's progress. Only this server adds it to the page.
const STATUS_SCRIPT: &str = include_str!("../../../../www/building.js");

#[derive(Debug, PartialEq)]
enum Answer {
    Found(Vec<u8>),
    StillBuilding,
    NotFound,
}

/// Answers each request on a thread of its own, so that a large download holds no other up.
pub fn answer_requests(server: &Server, site: &Path, progress: &Progress) {
    thread::scope(|scope| {
        for request in server.incoming_requests() {
            scope.spawn(move || respond(request, site, progress));
        }
    });
}

fn respond(request: Request, site: &Path, progress: &Progress) {
    let file = file_of(request.url());
    let response = match answer(file, site, progress) {
        Answer::Found(content) => Response::from_data(content).with_header(header("content-type", media_type(file))),
        // `www/worker-loader.js` knows this answer by its status and its header, and asks again.
        Answer::StillBuilding => Response::from_string("This file is still being built.")
            .with_status_code(503)
            .with_header(header("x-relscope-building", "true")),
        Answer::NotFound => Response::from_string("There is no such file.").with_status_code(404),
    };
    // An error means that the browser has gone away.
    request.respond(response.with_header(header("cache-control", "no-store"))).ok();
}

/// The path within the site that a request's address names.
fn file_of(url: &str) -> &str {
    let path = url.split_once('?').map_or(url, |(path, _query)| path);
    match path.trim_start_matches('/') {
        "" => "index.html",
        file => file,
    }
}

fn answer(file: &str, site: &Path, progress: &Progress) -> Answer {
    if file == "building.json" {
        return Answer::Found(progress.status().to_string().into_bytes());
    }
    if progress.is_building(file) {
        return Answer::StillBuilding;
    }
    if !Path::new(file).components().all(|part| matches!(part, Component::Normal(_))) {
        return Answer::NotFound;
    }
    // The status is taken first, so that a page that is built in between makes the browser reload.
    let status = progress.status();
    match fs::read(site.join(file)) {
        Ok(html) if file == "index.html" => {
            let script = format!("<script type=\"module\">{STATUS_SCRIPT}\nwatchBuild({status});</script></body>");
            Answer::Found(String::from_utf8_lossy(&html).replace("</body>", &script).into_bytes())
        }
        Ok(content) => Answer::Found(content),
        Err(_) => Answer::NotFound,
    }
}

fn media_type(file: &str) -> &'static str {
    match file.rsplit('.').next() {
        Some("html") => "text/html; charset=utf-8",
        Some("css") => "text/css",
        Some("js") => "text/javascript",
        Some("json") => "application/json",
        Some("wasm") => "application/wasm",
        Some("svg") => "image/svg+xml",
        Some("png") => "image/png",
        _ => "application/octet-stream",
    }
}

fn header(name: &str, value: &str) -> Header {
    Header::from_bytes(name, value).expect("our headers are ASCII")
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{files, serve::progress::Stage, site::Program};

    #[test]
    fn a_program_is_withheld_until_it_is_built() {
        let site = tempfile::tempdir().unwrap();
        files::write(&site.path().join("relscope-worker.js"), "code").unwrap();
        let progress = Progress::default();
        let get = |url| answer(file_of(url), site.path(), &progress);
        assert_eq!(get("/relscope-worker.js"), Answer::StillBuilding);
        progress.finish(Stage::Program(Program::CpuWorker));
        assert_eq!(get("/relscope-worker.js?again"), Answer::Found("code".into()));
        assert_eq!(get("/relscope-gpu-worker_bg.wasm"), Answer::StillBuilding);
    }

    #[test]
    fn only_the_files_of_the_site_are_served() {
        let folder = tempfile::tempdir().unwrap();
        let site = folder.path().join("site");
        files::write(&site.join("index.html"), "<body></body>").unwrap();
        files::write(&folder.path().join("outside.txt"), "").unwrap();
        let get = |url| answer(file_of(url), &site, &Progress::default());
        assert_eq!(get("/assets/missing.json"), Answer::NotFound);
        assert_eq!(get("/../outside.txt"), Answer::NotFound);
        let Answer::Found(page) = get("/") else { panic!("the page is missing") };
        assert!(String::from_utf8(page).unwrap().contains(r#"watchBuild({"pending":["the page","#));
    }
}
