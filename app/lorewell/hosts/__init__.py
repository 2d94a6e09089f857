"""What differs between agent hosts, and the installer."""
