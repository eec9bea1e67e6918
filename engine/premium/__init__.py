"""Why a price changed: tariffs, and the walk from one premium to the next."""
