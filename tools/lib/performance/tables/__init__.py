"""Each public function here makes the table of its name from the reports of one benchmark."""
