"""The movements that are measured: what they are called in answers, and what people call them in questions."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Kind:
    name: str  # the short answer, and the action's tag
    does: str
    one: str
    many: str
    part: str = ""  # arm, leg or head: what must be in view, and what has a side


KINDS = {
    "squat": Kind("squat", "squats", "squat", "squats"),
    "lunge": Kind("lunge", "lunges", "lunge", "lunges", "leg"),
    "sit": Kind("sit", "sits down", "time sitting down", "times sitting down"),
    "stand": Kind("stand up", "stands up", "time standing up", "times standing up"),
    "upright": Kind("standing", "is standing", "time standing", "times standing"),
    "still": Kind("keep still", "keeps still", "pause", "pauses"),
    "overhead": Kind("hand overhead", "has {hand} above the head", "time overhead", "times overhead", "arm"),
    "bend": Kind("bend", "leans forward", "forward lean", "forward leans"),
    "lie": Kind("lie down", "is down on the floor", "time on the floor", "times on the floor"),
    "jump": Kind("jump", "jumps", "jump", "jumps"),
    "jack": Kind("jumping jacks", "does a jumping jack", "jumping jack", "jumping jacks", "leg"),
    "step": Kind("step", "steps", "step", "steps", "leg"),
    "walk": Kind("walk", "walks", "walk", "walks"),
    "run": Kind("run", "runs", "run", "runs"),
    "turn": Kind("turn", "turns", "turn", "turns"),
    "spin": Kind("spin", "spins", "spin", "spins"),
    "kick": Kind("kick", "kicks", "kick", "kicks", "leg"),
    "knee": Kind("lift knee", "lifts a knee", "knee lift", "knee lifts", "leg"),
    "bow": Kind("bow", "bows", "bow", "bows"),
    "lean": Kind("lean", "leans", "lean", "leans"),
    "push-up": Kind("push-up", "does a push-up", "push-up", "push-ups"),
    "pull-up": Kind("pull-up", "does a pull-up", "pull-up", "pull-ups"),
    "sit-up": Kind("sit-up", "does a sit-up", "sit-up", "sit-ups"),
    "raise": Kind("raise hand", "raises {arm}", "arm raise", "arm raises", "arm"),
    "curl": Kind("curl", "curls {arm}", "curl", "curls", "arm"),
    "wave": Kind("wave", "waves {hand}", "wave", "waves", "arm"),
    "punch": Kind("punch", "punches", "punch", "punches", "arm"),
    "chop": Kind("chop", "swings {arm} down", "downward swing", "downward swings", "arm"),
    "clap": Kind("clap", "claps", "clap", "claps", "arm"),
    "face": Kind("touch face", "brings {hand} to the face", "touch of the face", "touches of the face", "arm"),
    "nod": Kind("nod", "nods", "nod", "nods", "head"),
    "shake": Kind("shake head", "shakes the head", "shake of the head", "shakes of the head", "head"),
    "repeat": Kind("repeated movement", "repeats a movement", "repetition", "repetitions"),
}

ARM = r"(?:arms?|hands?|fists?|wrists?|elbows?|palms?)"
LEG = r"(?:legs?|foot|feet|knees?)"
_OWN = r"(?:(?:his|her|their|my|your|its|the|a|an|one|both|two|left|right|of|up|either|each) )*"
_SELF = r"(?: \w+sel(?:f|ves))?"
_GO = r"(?:go(?:es|ing)?|went|gone|get(?:s|ting)?|got|com(?:e|es|ing)|came|mov(?:e|es|ed|ing))"
_LIFT = r"(?:rais|lift|elevat|hoist)(?:e|s|es|ed|ing)?"
_PUT = r"(?:put(?:s|ting)?|hold(?:s|ing)?|held|throw(?:s|ing)?|threw|bring(?:s|ing)?|brought|reach\w*|stretch\w*)"
_BEND = r"(?:bend(?:s|ing)?|bent|flex\w*)"
_FACE = r"(?:face|head|forehead|nose|chin|mouth|lips|hair|eyes?)"
_WEIGHT = r"(?:bar|barbell|weights?|load|dumbbells?|kettlebell)"
_END = r"(?:s|es|ed|d|ing)?"

# A pattern, the kinds that it means, and after "|" those that are counted in their place if there are none.
# An earlier pattern takes its words from the later ones.
WORDS = (
    (r"jumping ?jacks?|star jumps?|jacks", "jack"),
    (r"(?:push|press) ?ups?", "push-up"),
    (r"(?:pull|chin) ?ups?", "pull-up"),
    (r"sit ?ups?|crunch(?:es)?|curl ?ups?", "sit-up"),
    (r"sit(?:ting)? (?:to )?stand\w*|chair (?:rise|stand)s?|stand ?ups|sts", "stand"),
    (rf"(?:rais|lift)\w* and lower\w* {_OWN}{_WEIGHT}|(?:\w+ up )?(?:from|out of) the (?:bottom|hole)", "repeat"),
    (r"lock\w* ?outs?|(?:rep|squat)s (?:\w+ ){1,3}hit", "repeat"),
    (r"jump squats?|squat jumps?", "jump | squat"),
    (
        r"(?:stand|keep|stay|remain|hold|sit)\w* still|still$|(?:stay|hang|remain)\w*(?= (?:at|by) \w+ side| down)|"
        r"motionless|stationary|paus\w+|rest(?:s|ed|ing)?(?! of)",
        "still",
    ),
    (
        rf"(?:return\w*|{_GO} back) to (?:the |\w+ )?(?:start\w*|initial|top)|(?:full|whole) range(?: of motion)?",
        "repeat",
    ),
    (r"squat\w*|crouch\w*|knee ?bends?|pli[eé]s?|duck(?:s|ed|ing)?|hun(?:ker|ch)\w*|haunches", "squat | lunge"),
    (r"sentadillas?|agachamentos?|kniebeugen?|приседани\w+|\w*(?:深蹲|スクワット)\w*", "squat"),
    (rf"{_BEND} (?:at )?{_OWN}(?:knees?|legs)|(?:knees?|legs) (?:\w+ )?{_BEND}", "squat lunge sit | knee"),
    (r"lung(?:e|es|ed|ing)", "lunge"),
    (r"(?:stand(?:s|ing)?|stood) (?:back )?up|r(?:ise|ises|ising|ose)(?: up)?|straighten\w* up", "stand | sit-up"),
    (
        rf"(?:gets?|getting|got) (?:back )?(?:up|to {_OWN}feet|out of|off (?:of )?{_OWN}(?:chair|seat|bench))|"
        r"(?:return\w*|back) to standing",
        "stand",
    ),
    (r"stand(?:s|ing)?|stood|upright", "upright"),
    (r"(?:sit(?:s|ting)?|sat)(?: back)?(?: down)?|seated|(?:take|takes|taking|took) a seat", "sit | squat"),
    (r"(?:lie|lies|lying|lay|lays|laying)(?: down)?", "lie"),
    (rf"(?:{_LIFT}|{_PUT}) {_OWN}{LEG}(?: up)?|(?:knee|leg) (?:lift|raise)s?|high knees", "knee kick"),
    (r"bi?ceps? curls?|(?:arm )?curl(?:s|ed|ing)?|" + rf"{_BEND} {_OWN}(?:arms?|elbows?)", "curl | raise"),
    (r"(?:shoulder|overhead|military) press(?:es)?", "| raise"),
    (rf"(?:(?:{_LIFT}|{_PUT}) {_OWN})?{ARM} (?:\w+ ){{0,2}}(?:overhead|(?:above|over) {_OWN}head)", "overhead | raise"),
    (rf"clap\w*|applau\w+|{_PUT} {_OWN}hands together|hands (?:meet|{_GO} together)", "clap"),
    (r"wav(?:e|es|ed|ing)|(?:say|says|said|saying) (?:hello|hi|goodbye|bye)", "wave | raise"),
    (
        rf"(?:(?:touch|scratch|rub|cover|wip)\w*|"
        rf"(?:(?:{_PUT}|{_LIFT}) {_OWN}{ARM}|{ARM} {_GO}) (?:up )?to) {_OWN}{_FACE}",
        "face",
    ),
    (rf"t ?pos(?:e|es|ing)|spread\w* {_OWN}{ARM}|(?:{_PUT}|extend\w*) (?:out )?{_OWN}{ARM} out\w*", "raise sideways"),
    (rf"{ARM} (?:\w+ )?(?:outstretched|spread|out to the sides?)|(?:lateral|side) raises?", "raise sideways"),
    (rf"{_LIFT} {_OWN}{ARM}|{_PUT} {_OWN}{ARM} (?:up|in the air|high)", "raise curl"),
    (rf"{ARM} (?:\w+ )?(?:{_LIFT}|{_GO} up|up|in the air)|front raises?|reach\w* (?:up|for)", "raise curl"),
    (rf"(?:{_LIFT}|{_PUT}) up {_OWN}{ARM}|extend\w* {_OWN}{ARM}|reach(?:es|ed|ing)? (?:out|forward)", "raise | punch"),
    (
        rf"punch\w*|jab\w*|box(?:es|ing)|strik(?:e|es|ing)|"
        rf"hit(?:s|ting)?(?! (?:the )?(?:bottom|depth))|blows?|uppercuts?|thrust{_END}",
        "punch | chop",
    ),
    (r"chop\w*|slash\w*", "chop"),
    (r"kick\w*", "kick"),
    (rf"jump{_END}|hop(?:s|ped|ping)?|leap\w*|bounc\w+|skip(?:s|ped|ping)?|airborne", "jump jack"),
    (r"(?:leav\w+|left|off) the (?:ground|floor)", "jump jack"),
    (rf"bow{_END}", "bow"),
    (rf"(?:{_BEND}|lean\w*) (?:over|forwards?|at the (?:waist|hips?))|stoop\w*|hing(?:e|es|ed|ing)", "bow bend"),
    (r"dead ?lifts?|good mornings|toe touch(?:es)?", "| bow"),
    (r"burpees?", "| push-up"),
    (rf"lean{_END}|tilt{_END}|sway{_END}|side bends?", "lean | bow"),
    (rf"nod(?:s|ded|ding)?(?: {_OWN}head)?", "nod"),
    (rf"(?:shak\w+|shook) {_OWN}head|head ?shakes?", "shake"),
    (r"(?:foot)?step(?:s|ped|ping)?|strides?|paces|footfalls?", "step"),
    (rf"walk{_END}|stroll{_END}|march{_END}|gait", "walk"),
    (rf"run(?:s|ning)?|ran|jog\w*|sprint{_END}|dash{_END}", "run | walk"),
    (r"spin(?:s|ning)?|spun|twirl\w*|pirouettes?", "spin | turn"),
    (rf"turn{_END}(?: around| round)?|rotat(?:e|es|ed|ing|ions?)|pivot{_END}", "turn spin"),
    (rf"up and down|down and (?:back )?up|(?:{_LIFT}|push\w*|press\w*|lower\w*) {_OWN}{_WEIGHT}", "repeat"),
    (
        rf"(?:{_GO}|{_BEND}|sinks?|sank|drop\w*|dip\w*) (?:\w+ )?(?:down|low)|lower{_END}{_SELF}(?! {_OWN}{ARM})"
        r"|(?:below|to) parallel|dip(?:s|ped|ping)?"
        r"|descen[dt]\w*|sink(?:s|ing)?|drop(?:s|ped)?(?! (?:the|a|it))|bottom(?:s|ed)? out",
        "squat sit lunge push-up | bow",
    ),
    (
        rf"{_GO} (?:back )?up|ascen[dt]\w*|lowest (?:point|position)|(?:hit\w*|reach\w*) (?:the )?(?:bottom|depth)",
        "repeat",
    ),
    (rf"{ARM} (?:\w+ ){{1,4}}(?:{_LIFT}|{_PUT} up)", "raise curl"),
    (rf"{LEG} (?:\w+ ){{0,4}}{_LIFT}", "knee kick"),
    (r"rais(?:e|es|ed|ing)(?! (?:the|a) )", "raise curl knee"),
    (
        r"rep(?:s|eat\w*)?|r[eé]p[eé]ti[tcç]\w+|wiederholungen|cycles?|rounds|"
        r"exercises?|movements?|moves(?! \w)|"
        r"motions?|actions?|lift(?:s|ed|ing)?",
        "repeat",
    ),
)

# Movements that are not measured, so that a question about one is not taken for the nearest that is.
UNMEASURED = (
    *("does a cartwheel", "does a backflip", "does a handstand", "crawls", "rolls over", "falls over", "kneels"),
    *("throws a ball", "catches something", "picks something up", "drinks", "eats", "blinks", "smiles", "talks"),
    *("swims", "climbs", "rides a bicycle", "dances", "plays an instrument", "looks at the camera", "breathes"),
    *("points", "shrugs", "snaps the fingers", "stretches", "opens a door", "touches something"),
    *("salutes", "gestures", "sneezes", "changes direction"),
)
