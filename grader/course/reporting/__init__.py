"""From the outcomes to grades, the class report and the LMS's files."""
