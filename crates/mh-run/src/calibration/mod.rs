//! What `setup` has measured, and how it enters a prediction.
