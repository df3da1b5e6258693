from .deck import plot_here as plot_here
from .files import zipped as zipped
from .verb import brief as brief
from .verb import command_for as command_for
from .verb import press_of as press_of
