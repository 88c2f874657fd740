"""The experiments of Moons and Moens (2020), rerun."""
