"""Programs that use other people's packages as their manuals do, and know nothing of Runnel.

Each is a function that takes the folder of its files, and returns arrays, numbers and text.
"""

from programs import pictures, sound, text, tools

PROGRAMS = {
    name.removeprefix("use_"): program
    for module in (text, sound, pictures, tools)
    for name, program in vars(module).items()
    if name.startswith("use_")
}
