//! Says why a training or inference step is slow.
