//! Hands an experiment's runs to other processes: one for each GPU, or Slurm's.

use std::{
    env, fs,
    path::Path,
    process::{Child, Command, Stdio},
};

use anyhow::{Context as _, Result, bail, ensure};
use relscope::{Context, experiment::slurm, run::sha256};
use serde_json::{Value, json};

/// Names the GPU that a process uses.
pub const GPU_VARIABLE: &str = "RELSCOPE_GPU";

/// Starts a worker on each of `gpus`, and waits for all. Each takes the next of the `runs` that no other has.
pub fn on_gpus(arguments: &[String], runs: &[usize], gpus: &[usize], context: &Context) -> Result<()> {
    let (program, runs) = (env::current_exe()?, Vec::from_iter(runs.iter().map(usize::to_string)).join(","));
    let start = |gpu: &usize| {
        Command::new(&program)
            .args(arguments)
            .args(["--device=gpu", "--run", &runs])
            .env(GPU_VARIABLE, gpu.to_string())
            .spawn()
    };
    let workers = Vec::from_iter(gpus.iter().map(start));
    let succeeds = |worker: std::io::Result<Child>| {
        worker.and_then(|mut worker| worker.wait()).is_ok_and(|status| status.success())
    };
    let failed = gpus.iter().zip(workers).filter_map(|(gpu, worker)| (!succeeds(worker)).then(|| gpu.to_string()));
    let failed = Vec::from_iter(failed).join(", ");
    // Ctrl-C reaches the workers too.
    context.stop_if_asked()?;
    ensure!(
        failed.is_empty(),
        "the work on GPU {failed} failed, as it says above. The same command makes the runs that are left"
    );
    Ok(())
}

/// A name for the `plan` as it is now, so that editing its file does not change jobs that are waiting.
pub fn keep_plan(plan: &str, out: &Path) -> Result<String> {
    let Some((name, bytes)) = Path::new(plan).file_name().zip(fs::read(plan).ok()) else { return Ok(plan.into()) };
    let folder = out.join("slurm").join(&sha256([&bytes])[..8]);
    let copy = folder.join(name);
    if !fs::read(&copy).is_ok_and(|kept| kept == bytes) {
        fs::create_dir_all(&folder)
            .and_then(|()| fs::write(&copy, bytes))
            .with_context(|| format!("cannot write {copy:?}"))?;
    }
    Ok(copy.to_string_lossy().into())
}

/// Submits `runs` as a job array with these `options`, and a job that writes the tables when that has ended.
pub fn submit(arguments: &[String], runs: &[usize], options: &[String], out: &Path) -> Result<(String, Value)> {
    let (program, folder) = (env::current_exe()?.to_string_lossy().into_owned(), out.join("slurm"));
    fs::create_dir_all(&folder).with_context(|| format!("cannot make {folder:?}"))?;
    let command = |last: &str| [std::slice::from_ref(&program), arguments, &[last.into()]].concat();
    let logs = |name: &str| format!("--output={}/{name}.log", folder.display().to_string().replace('%', "%%"));
    let sbatch = |name: &str, script: String, options: &[String]| {
        let path = folder.join(format!("{name}.sh"));
        fs::write(&path, script).with_context(|| format!("cannot write {path:?}"))?;
        let mut sbatch = Command::new("sbatch");
        sbatch.args(["--parsable", &format!("--job-name=relscope-{name}")]).args(options).arg(&path);
        let output =
            sbatch.stdin(Stdio::null()).output().context("cannot start sbatch. Run this where Slurm is installed")?;
        if !output.status.success() {
            bail!("sbatch refused {path:?}: {}", String::from_utf8_lossy(&output.stderr).trim());
        }
        // In a federation the cluster's name follows the id.
        Ok(String::from_utf8_lossy(&output.stdout).trim().split(';').next().unwrap_or_default().to_owned())
    };
    let own = [format!("--array={}", slurm::array(runs)), logs("run-%A-%a")];
    let array = sbatch("runs", slurm::array_script(&command("--run"))?, &[&own[..], options].concat())?;
    // The tables need no GPU, but they do need the account and the partition.
    let placing = options.iter().filter(|option| !["--gres", "--gpu", "-G"].iter().any(|gpu| option.starts_with(gpu)));
    let after = Vec::from_iter(placing.cloned().chain([format!("--dependency=afterany:{array}"), logs("tables-%j")]));
    let tables = sbatch("tables", slurm::script(&command("--tables"))?, &after)
        .with_context(|| format!("job {array} has the runs, but you must write the tables yourself, with --tables"))?;
    let text = format!(
        "Job {array} makes {} runs, and then job {tables} writes the tables. Their logs go to {}",
        runs.len(),
        folder.display()
    );
    Ok((text, json!({"array_job": array, "tables_job": tables, "runs": runs.len()})))
}
