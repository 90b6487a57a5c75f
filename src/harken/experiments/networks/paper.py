"""The word lists and results of "Listening to the World Improves Speech Command Recognition"."""

_COMMANDS = ("yes", "no", "up", "down", "left", "right", "on", "off", "stop", "go")
_DIGITS = ("zero", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine")
_OTHERS = ("bed", "bird", "cat", "dog", "happy", "house", "marvin", "sheila", "tree", "wow")
TASKS = {
    "left-right": ("left", "right"),
    "20-words": (*_COMMANDS, *_DIGITS),
    "30-words": (*_COMMANDS, *_DIGITS, *_OTHERS),
}
TRANSFER_NETWORK = "densenet121"

# Table 1: clips, hours and classes.
SOUNDS = ("UrbanSound8K", 8_732, 8.75, 10)
WORDS = ("Speech Commands v0.01", 64_721, 17.97, 30)

# Table 2: accuracy in percent on UrbanSound8K, the mean of ten folds.
DEPTH = {
    "sbcnn": {"plain": 69.45, "multiscale": 68.74},
    "resnet18": {"plain": 68.12, "multiscale": 70.92},
    "resnet34": {"plain": 66.57, "multiscale": 69.24},
    "resnet50": {"plain": 59.76, "multiscale": 61.19},
    "densenet121": {"plain": 70.61, "multiscale": 71.04},
    "densenet161": {"plain": 72.53, "multiscale": 71.27},
    "densenet169": {"plain": 70.87, "multiscale": 71.86},
}

# Tables 3 and 4: accuracy in percent on Speech Commands, by task, input and starting weights.
TRANSFER = {
    ("left-right", "plain"): {"fresh": 89.19, "pre-trained": 91.40},
    ("20-words", "plain"): {"fresh": 81.32, "pre-trained": 82.48},
    ("30-words", "plain"): {"fresh": 80.13, "pre-trained": 81.55},
    ("left-right", "multiscale"): {"fresh": 88.54, "pre-trained": 95.32},
    ("20-words", "multiscale"): {"fresh": 82.22, "pre-trained": 85.52},
    ("30-words", "multiscale"): {"fresh": 82.11, "pre-trained": 84.35},
}
