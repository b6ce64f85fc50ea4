//! The workloads of service.cpp on Tokio. That file explains the arguments.
use std::future::Future;
use std::sync::Arc;
use std::time::{Duration, Instant};

use tokio::sync::{mpsc, Mutex};

#[derive(Clone, Copy)]
struct Settings {
    width: usize,
    room: usize,
    rounds: usize,
    extra: usize,
}

/// Tasks that run side by side, and the time since before the first of them.
struct Group {
    began: Instant,
    running: Vec<tokio::task::JoinHandle<()>>,
}

impl Group {
    fn new() -> Self {
        Self { began: Instant::now(), running: Vec::new() }
    }

    fn spawn(&mut self, task: impl Future<Output = ()> + Send + 'static) {
        self.running.push(tokio::spawn(task));
    }

    async fn time_each_of(self, units: usize) -> Vec<f64> {
        for handle in self.running {
            handle.await.expect("wrong result");
        }
        vec![self.began.elapsed().as_nanos() as f64 / units as f64]
    }
}

fn scramble(mut bits: u64, steps: usize) -> u64 {
    for _ in 0..steps {
        bits ^= bits << 7;
        bits ^= bits >> 9;
    }
    bits
}

async fn converse<const WITH_TIMEOUT: bool>(given: Settings) -> Vec<f64> {
    let links: Vec<_> = (0..given.width).map(|_| (mpsc::channel(given.room), mpsc::channel(given.room))).collect();
    let mut group = Group::new();
    for ((ask, mut questions), (reply, mut answers)) in links {
        group.spawn(async move {
            for round in 1..=given.rounds as u64 {
                ask.send(round).await.unwrap();
                let answer = match WITH_TIMEOUT {
                    true => tokio::time::timeout(Duration::from_secs(60), answers.recv()).await.unwrap(),
                    false => answers.recv().await,
                };
                assert!(answer.unwrap_or(0) != 0);
            }
        });
        group.spawn(async move {
            while let Some(question) = questions.recv().await {
                reply.send(scramble(question, given.extra)).await.unwrap();
            }
        });
    }
    group.time_each_of(given.width * given.rounds).await
}

async fn gather<const SELECTS: bool>(given: Settings) -> Vec<f64> {
    let (to_even, mut even) = mpsc::channel::<u64>(given.room);
    let (to_odd, mut odd) = mpsc::channel(given.room);
    let mut group = Group::new();
    for index in 0..given.width {
        let out = if SELECTS && index % 2 == 1 { to_odd.clone() } else { to_even.clone() };
        group.spawn(async move {
            for _ in 0..given.rounds {
                out.send(1).await.unwrap();
            }
        });
    }
    group.spawn(async move {
        for _ in 0..given.width * given.rounds {
            let item = match SELECTS {
                true => tokio::select! { biased; item = even.recv() => item, item = odd.recv() => item },
                false => even.recv().await,
            };
            assert!(item == Some(1));
        }
    });
    group.time_each_of(given.width * given.rounds).await
}

async fn share_lock(given: Settings) -> Vec<f64> {
    let counted = Arc::new(Mutex::new(0));
    let mut group = Group::new();
    for _ in 0..given.width {
        let shared = Arc::clone(&counted);
        group.spawn(async move {
            for _ in 0..given.rounds {
                *shared.lock().await += 1;
            }
        });
    }
    let figures = group.time_each_of(given.width * given.rounds).await;
    assert!(*counted.lock().await == given.width * given.rounds);
    figures
}

async fn spawn_empty(given: Settings) -> Vec<f64> {
    let mut group = Group::new();
    (0..given.width).for_each(|_| group.spawn(async {}));
    group.time_each_of(given.width).await
}

fn resident_bytes() -> f64 {
    let status = std::fs::read_to_string("/proc/self/status").expect("memory can be measured only on Linux");
    let kibibytes = status.split_whitespace().skip_while(|word| *word != "VmRSS:").nth(1).unwrap();
    kibibytes.parse::<f64>().unwrap() * 1024.0
}

async fn sleep_idle(given: Settings) -> Vec<f64> {
    let pause = Duration::from_millis(given.extra as u64);
    let halfway = tokio::time::sleep(pause / 2);
    let before = resident_bytes();
    let mut group = Group::new();
    (0..given.width).for_each(|_| group.spawn(tokio::time::sleep(pause)));
    halfway.await;
    let during = resident_bytes();
    group.time_each_of(given.width).await;
    vec![(during - before) / given.width as f64]
}

const WAKER_IS_AWAY: Duration = Duration::from_millis(1);

fn compute() {
    let began = Instant::now();
    while began.elapsed() < WAKER_IS_AWAY {}
}

async fn wake_delay(given: Settings, keep_thread: fn()) -> Vec<f64> {
    let (ask, mut questions) = mpsc::channel::<Option<Instant>>(given.room);
    let (reply, mut answers) = mpsc::channel(given.room);
    let woken = tokio::spawn(async move {
        let mut delays = Vec::new();
        while let Some(sent) = questions.recv().await {
            delays.extend(sent.map(|time| time.elapsed()));
            reply.send(()).await.unwrap();
        }
        delays
    });
    for round in 0..given.rounds {
        tokio::time::sleep(WAKER_IS_AWAY).await;
        for _ in 0..given.extra * round / given.rounds {
            ask.send(None).await.unwrap();
            answers.recv().await;
        }
        ask.send(Some(Instant::now())).await.unwrap();
        keep_thread();
        answers.recv().await;
    }
    drop(ask);
    let mut delays = woken.await.unwrap();
    delays.sort();
    [delays.len() / 2, delays.len() * 99 / 100].map(|rank| delays[rank].as_nanos() as f64).to_vec()
}

fn main() {
    let usage = "usage: service WORKLOAD THREADS WIDTH ROOM ROUNDS EXTRA";
    let workload = std::env::args().nth(1).expect(usage);
    let number = |index| std::env::args().nth(index).and_then(|word| word.parse().ok()).expect(usage);
    let given = Settings { width: number(3), room: number(4), rounds: number(5), extra: number(6) };
    let runtime = tokio::runtime::Builder::new_multi_thread().worker_threads(number(2)).enable_time().build().unwrap();
    let measured = runtime.spawn(async move {
        match workload.as_str() {
            "requests" => converse::<false>(given).await,
            "deadlines" => converse::<true>(given).await,
            "fan_in" => gather::<false>(given).await,
            "select" => gather::<true>(given).await,
            "lock" => share_lock(given).await,
            "spawn" => spawn_empty(given).await,
            "idle" => sleep_idle(given).await,
            "wake_computing" => wake_delay(given, compute).await,
            "wake_blocking" => wake_delay(given, || std::thread::sleep(WAKER_IS_AWAY)).await,
            _ => panic!("{usage}"),
        }
    });
    runtime.block_on(measured).unwrap().iter().for_each(|figure| println!("{figure}"));
}
