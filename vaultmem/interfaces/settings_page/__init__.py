"""What the settings page shows and saves, as plain data. Each public function answers one request."""
