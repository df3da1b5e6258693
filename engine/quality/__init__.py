"""Quality control: which observations a faulty sensor made."""
