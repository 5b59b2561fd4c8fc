//! The one thread that everything runs on.

use std::io;
use tokio::task::LocalSet;

/// Tasks that are left when `work` ends are dropped.
pub fn run_to_the_end<Work: Future>(work: Work) -> io::Result<Work::Output> {
    let runtime = tokio::runtime::Builder::new_current_thread()
        .enable_all()
        .build()?;
    let tasks = LocalSet::new();
    let output = tasks.block_on(&runtime, work);
    {
        // A dropped connection goes back to its pool, which then starts a task of its own.
        let _inside = runtime.enter();
        drop(tasks);
    }
    // A name lookup that hangs must not hold up the exit.
    runtime.shutdown_background();
    Ok(output)
}

#[test]
fn a_task_that_is_left_can_start_another_as_it_is_dropped() {
    use std::cell::Cell;
    use std::rc::Rc;

    struct StartsATask(Rc<Cell<bool>>);
    impl Drop for StartsATask {
        fn drop(&mut self) {
            tokio::spawn(async {});
            self.0.set(true);
        }
    }

    let has_started = Rc::new(Cell::new(false));
    let held = StartsATask(has_started.clone());
    let left = async move {
        let _held = held;
        std::future::pending::<()>().await
    };
    run_to_the_end(async { drop(tokio::task::spawn_local(left)) }).unwrap();
    assert!(has_started.get());
}
