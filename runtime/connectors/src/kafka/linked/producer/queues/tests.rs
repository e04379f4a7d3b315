//! What a real broker cannot be made to answer on demand.

use super::*;

const FIRST: Stamp = Stamp { producer: 7, epoch: 0, sequence: 0 };
const SECOND: Duration = Duration::from_secs(1);

struct Scene {
    queues: Queues,
    now: Instant,
}

impl Scene {
    /// A topic whose partitions have the leaders with these ports.
    fn new(leaders: &[Option<u16>]) -> Self {
        let batching = Batching { linger: SECOND, enough_bytes: 500, most_bytes: 1000, retries: 2, backoff: SECOND };
        let mut scene = Self { queues: Queues::new(batching), now: Instant::now() };
        scene.queues.topic("t", scene.now);
        scene.elect(leaders);
        scene
    }

    fn elect(&mut self, leaders: &[Option<u16>]) {
        let leaders = leaders.iter().map(|port| port.map(|port| Address { host: "h".into(), port })).collect();
        self.queues.learn(0, Ok(leaders), self.now).unwrap();
    }

    fn add(&mut self, partition: Option<i32>, value: &[u8]) {
        let message = Message { millis: 5, key: None, value: Some(value), headers: &[0] };
        self.queues.add(0, partition, &message, self.now).unwrap();
    }

    /// A second later, a broker's courier comes with a stamp of its own.
    fn claim(&mut self, broker: usize) -> Vec<Parcel> {
        self.now += SECOND;
        self.queues.claim(broker, Stamp { producer: FIRST.producer + broker as i64, ..FIRST }, self.now)
    }

    /// The stamp and the values of the one batch that goes to a broker, which gives this verdict.
    fn round(&mut self, broker: usize, verdict: Verdict) -> Result<(Stamp, Vec<u8>), Refusal> {
        let Ok([parcel]) = <[_; 1]>::try_from(self.claim(broker)) else { panic!("there is not one batch") };
        let sent = (parcel.stamp, parcel.records().messages().flat_map(|it| it.value.unwrap()).copied().collect());
        self.queues.settle(parcel, verdict, self.now).map(|()| sent)
    }
}

fn refused(code: Code) -> Verdict {
    Verdict::Refused(code, String::new())
}

#[test]
fn a_batch_that_may_have_been_written_goes_to_the_next_leader_unchanged() {
    let mut scene = Scene::new(&[Some(1)]);
    scene.add(None, b"a");
    assert_eq!(scene.round(0, Verdict::Unknown("lost".into())).unwrap(), (FIRST, b"a".into()));
    scene.add(None, b"b");
    assert_eq!(scene.queues.longest_delay().unwrap().1.reason, "lost");
    assert!(scene.queues.claim(0, FIRST, scene.now).is_empty());
    scene.elect(&[Some(2)]);
    assert_eq!(scene.round(1, Verdict::Written).unwrap(), (FIRST, b"a".into()));
    assert_eq!(scene.round(1, Verdict::Written).unwrap(), (Stamp { sequence: 1, ..FIRST }, b"b".into()));
    assert_eq!((scene.queues.unconfirmed_bytes(), scene.queues.longest_delay().is_none()), (0, true));
}

#[test]
fn a_new_leader_gets_nothing_while_the_old_one_has_not_answered() {
    let mut scene = Scene::new(&[Some(1)]);
    scene.add(None, b"a");
    let on_its_way = scene.claim(0);
    scene.add(None, b"b");
    scene.elect(&[Some(2)]);
    assert_eq!((on_its_way.len(), scene.claim(1).len()), (1, 0));
}

#[test]
fn a_broker_that_has_forgotten_the_producer_gets_a_new_epoch() {
    let mut scene = Scene::new(&[Some(1)]);
    scene.add(None, b"a");
    scene.round(0, Verdict::Written).unwrap();
    scene.add(None, b"b");
    scene.round(0, refused(Code::UnknownProducerId)).unwrap();
    assert_eq!(scene.round(0, Verdict::Written).unwrap(), (Stamp { epoch: 1, ..FIRST }, b"b".into()));
    assert_eq!(Stamp { sequence: i32::MAX, ..FIRST }.after(2).sequence, 1);
    assert_eq!((Stamp::NONE.after(2), Stamp::NONE.renewed()), (Stamp::NONE, None));
}

#[test]
fn tries_are_limited_and_a_failure_to_connect_is_none() {
    let mut scene = Scene::new(&[Some(1)]);
    scene.add(None, b"a");
    (0..5).for_each(|_| scene.queues.set_back(0, "away", scene.now));
    let outcomes = [(); 3].map(|()| scene.round(0, refused(Code::NotEnoughReplicas)).is_ok());
    assert_eq!(outcomes, [true, true, false]);
    assert_ne!(scene.queues.unconfirmed_bytes(), 0);
}

#[test]
fn a_batch_lingers_until_it_has_enough_and_a_request_has_a_limit() {
    let mut scene = Scene::new(&[Some(1); 3]);
    scene.add(Some(2), &[0; 300]);
    assert_eq!(scene.queues.next_due(0), Some(scene.now + SECOND));
    scene.add(Some(2), &[0; 300]);
    assert_eq!(scene.queues.next_due(0), Some(scene.now));
    scene.add(Some(1), b"small");
    scene.add(Some(0), &[0; 400]);
    assert_eq!(Vec::from_iter(scene.claim(0).iter().map(Parcel::partition)), [1, 2]);
}

#[test]
fn messages_without_a_key_take_turns_among_the_partitions_that_have_a_leader() {
    let mut scene = Scene::new(&[Some(1), None, Some(1)]);
    let mut used = [(); 4].map(|()| {
        scene.add(None, b"a");
        let parcel = scene.claim(0).remove(0);
        let number = parcel.partition();
        scene.queues.settle(parcel, Verdict::Written, scene.now).map(|()| number).unwrap()
    });
    used.sort_unstable();
    assert_eq!(used, [0, 0, 2, 2]);
}
