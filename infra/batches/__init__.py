"""Where batches are kept: their journal streams, their queue, and what their goals have spent."""
