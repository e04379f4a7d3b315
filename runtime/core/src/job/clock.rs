//! The watermark of a node with several inputs.

/// The lowest watermark of the inputs that are not idle. It never falls.
pub struct Clock {
    inputs: Vec<Input>,
    watermark: i64,
    is_idle: bool,
}

#[derive(Clone, Copy)]
struct Input {
    watermark: i64,
    is_idle: bool,
}

/// What a node must pass on after news of one input.
pub enum Tick {
    Nothing,
    Advance,
    /// Its last active input has gone idle, perhaps after an advance.
    Idle,
}

impl Clock {
    pub fn new(inputs: usize) -> Self {
        Self {
            inputs: vec![Input { watermark: i64::MIN, is_idle: false }; inputs],
            watermark: i64::MIN,
            is_idle: false,
        }
    }

    pub fn watermark(&self) -> i64 {
        self.watermark
    }

    /// Its watermark, then that of each input.
    pub fn save(&self) -> Vec<i64> {
        [self.watermark].into_iter().chain(self.inputs.iter().map(|input| input.watermark)).collect()
    }

    /// An input that had ended is left for its source to end again, since an upgrade may have replaced that.
    pub fn restore(&mut self, saved: &[i64]) {
        let own = saved.first().copied().filter(|&watermark| watermark < i64::MAX).unwrap_or(i64::MIN);
        self.watermark = own;
        for (input, &watermark) in self.inputs.iter_mut().zip(saved.iter().skip(1)) {
            input.watermark = if watermark < i64::MAX { watermark } else { own };
        }
    }

    /// Takes an input's watermark, or `None` if it has gone idle.
    pub fn update(&mut self, port: usize, watermark: Option<i64>) -> Tick {
        let input = &mut self.inputs[port];
        *input = Input { watermark: watermark.unwrap_or(i64::MIN).max(input.watermark), is_idle: watermark.is_none() };
        let open = |is_idle: bool| {
            let inputs = self.inputs.iter().filter(move |input| input.is_idle == is_idle && input.watermark < i64::MAX);
            inputs.map(|input| input.watermark)
        };
        // Which of the idle inputs fell silent last must not matter.
        let (active, idle) = (open(false).min(), open(true).max());
        let (watermark, is_idle) = (active.or(idle).unwrap_or(i64::MAX), active.is_none() && idle.is_some());
        let has_changed = watermark > self.watermark || is_idle != self.is_idle;
        (self.watermark, self.is_idle) = (self.watermark.max(watermark), is_idle);
        match (has_changed, is_idle) {
            (false, _) => Tick::Nothing,
            (true, false) => Tick::Advance,
            (true, true) => Tick::Idle,
        }
    }
}
