"""Text, frames and windows. Drawing libraries load at the first frame."""
