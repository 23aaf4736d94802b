#include "cli/commands.h"
#include "cli/target_choice.h"

// clang-format off
#define SET {"set", "NAME=VALUE", 'p', "changes one of the scenario's params"}
#define SEED {"seed", "N", 's', "the source of all chance (the scenario's, or 1)"}
#define JOBS {"jobs", "N", 'J', "simulations at a time (one for each core)"}
#define JSON(file) {"json", NULL, 'j', "prints " file " and nothing else"}
#define REPORTS(folder) {"out", "DIR", 'o', "where the reports go (results/" folder ")"}
#define CASES {"cases", "FILE|DIR", 'c', "adds your own cases"}
#define COSTS {"profile", "FILE", 'c', "the costs that the simulation charges, from `mqlab calibrate`"}
#define BROKER {"broker", "NAME|FILE", 'b', \
    "the profile of the broker at the URL, where its greeting does not pick one"}
#define OUTAGE(name, command, text) {name, "COMMAND", MQ_COMMAND_OPTION + MQ_COMMAND_##command, text}
#define OUTAGES \
    OUTAGE("stop", STOP, "a shell command that stops the broker at the URL cleanly, for the timeline's outages"), \
    OUTAGE("kill", KILL, "one that ends it abruptly"), \
    OUTAGE("start", START, "one that starts it again"), \
    OUTAGE("pause", PAUSE, "one that freezes it"), \
    OUTAGE("resume", RESUME, "one that lets it go on")
#define MEASURED \
    {"on", "native|URL", 't', \
     "our broker as a real mqlabd process (the default), or anyone's, over the URL's protocol"}, \
    {"protocol", "stomp|openwire|mqtt|amqp|rest", 'P', "for native: the protocol to measure"}, \
    {"data", "DIR", 'd', "for native: a folder on the disk to be measured (the current one)"}, \
    BROKER
// clang-format on

#define VERDICTS "0 everything held, 1 something failed, 2 bad input, 3 no conclusion."

const struct mq_manual mq_manual_run = {
    .program = "mqlab",
    .command = "run",
    .purpose = "run a scenario, in simulation or on a real broker, and judge it",
    .forms = {"SCENARIO [--on sim|native|URL] [OPTION]..."},
    .operands = "SCENARIO",
    .about =
        "Runs a scenario, given as a file or by a name from `mqlab list`, and judges it.\n"
        "The target sim, the default, is our broker in simulation: exact, repeatable and fast. "
        "native is our broker as a real mqlabd process. A URL such as "
        "stomp://[user:password@]host:port is anyone's broker.",
    .options =
        {
            {"on", "sim|native|URL", 't', "the target"},
            SEED,
            SET,
            REPORTS("NAME-TARGET"),
            JSON("result.json"),
            {"history", NULL, 'H', "writes history.jsonl, as a run that fails does anyway"},
            {"wire", NULL, 'W',
             "keeps all of a real broker's traffic for `mqlab why`, not just 16 MiB"},
            COSTS,
            {"store", "URL", 'D',
             "for native: keeps the stores in the PostgreSQL at postgresql://..."},
            BROKER,
            OUTAGES,
        },
    .examples =
        {
            {"Simulate a crash of the broker, and keep the history",
             "mqlab run broker-outage --history"},
            {"Try another load", "mqlab run order-processing --set rate=50/s --seed 7"},
            {"Run on a broker of your own",
             "mqlab run order-processing --on tcp://localhost:61616"},
        },
    .statuses = VERDICTS,
};

const struct mq_manual mq_manual_why = {
    .program = "mqlab",
    .command = "why",
    .purpose = "say what went wrong in a run, or what became of one message",
    .forms = {"RUN-DIR [MESSAGE] [--story] [--wire] [--json]"},
    .operands = "FILE",
    .about =
        "Says what went wrong in a run, worst first. Given a message, such as shop#17, it tells "
        "that message's life: where the time went, or why it was never delivered. RUN-DIR is the "
        "folder of a `mqlab run`, or a history.jsonl.",
    .options =
        {
            {"story", NULL, 's', "also tells the whole run, step by step"},
            {"wire", NULL, 'w', "also shows the frames that were exchanged: the message's, or all"},
            {"json", NULL, 'j', "prints the answer as JSON"},
        },
    .examples =
        {
            {"Ask about a run", "mqlab why results/broker-outage-sim"},
            {"Follow one message, frame by frame",
             "mqlab why results/order-processing-sim shop.1#17 --wire"},
        },
    .statuses = "0 it has answered, 2 bad input, 3 the run could not be played again.",
};

const struct mq_manual mq_manual_explore = {
    .program = "mqlab",
    .command = "explore",
    .purpose = "hunt for broken guarantees under random faults",
    .forms = {"[SCENARIO] [--seeds A..B] [OPTION]..."},
    .operands = "SCENARIO",
    .about = "Simulates the scenario, or random ones, under each seed's own random faults, and "
             "shrinks a failure to a small scenario file.",
    .options =
        {
            SET,
            {"seeds", "A..B", 's', "both included (1..1000)"},
            JOBS,
            {"shard", "I/N", 'd',
             "only the Ith of every N seeds; `mqlab merge` adds the shards up"},
            {"topology", "single|failover|chain|hub|mesh", 't', "of the random scenarios (any)"},
            {"messages", "N", 'm', "scales a scenario down to about this many (500)"},
            {"shrink", "N", 'k', "failures to shrink for each check (2)"},
            {"out", "DIR", 'o', "where explore.json and the failures go (results/NAME-explore)"},
            JSON("explore.json"),
        },
    .examples =
        {
            {"Put one scenario through faults", "mqlab explore order-processing --seeds 1..20"},
            {"Do half of the work here", "mqlab explore --seeds 1..20 --shard 1/2 --out first"},
            {"And the other half elsewhere",
             "mqlab explore --seeds 1..20 --shard 2/2 --out second"},
        },
    .statuses = VERDICTS,
};

const struct mq_manual mq_manual_merge = {
    .program = "mqlab",
    .command = "merge",
    .purpose = "add up the shards of an exploration",
    .forms = {"DIR... [--out DIR] [--json]"},
    .operands = "DIR",
    .about = "Adds up the results that shards of `mqlab explore` left in those folders.",
    .options = {{"out", "DIR", 'o', "where explore.json goes (results/merged)"},
                JSON("explore.json")},
    .examples = {{"Add up two shards", "mqlab merge first second"}},
    .statuses = VERDICTS,
};

const struct mq_manual mq_manual_check = {
    .program = "mqlab",
    .command = "check",
    .purpose = "judge a history, such as the log of your own applications",
    .forms = {"HISTORY.jsonl [--out DIR] [--json]"},
    .operands = "FILE",
    .about = "Judges a history: one that `mqlab run` wrote, or the log of your own applications.",
    .options = {{"out", "DIR", 'o', "also writes the reports there"}, JSON("result.json")},
    .examples = {{"Judge a run again", "mqlab check results/broker-outage-sim/history.jsonl"}},
    .statuses = VERDICTS,
};

const struct mq_manual mq_manual_conform = {
    .program = "mqlab",
    .command = "conform",
    .purpose = "test any broker against the protocols' specifications",
    .forms = {"[sim|native|URL...] [CASE-PREFIX]... [OPTION]...", "--list [CASE-PREFIX]...",
              "--coverage"},
    .operands = "sim|native|stomp|openwire|mqtt|amqp|rest",
    .about = "Tests a broker against the specifications. A URL gets the cases of its protocol; "
             "without one, all of them run on our broker in simulation. A CASE-PREFIX, such as "
             "mqtt/5.0 or stomp/1.2/ack/3, chooses only those cases.",
    .options =
        {
            {"on", "sim|native|URL", 't', "another way to give the target"},
            CASES,
            {"baseline", "FILE", 'b',
             "failures that are known, one id a line, as in a run's failures.txt"},
            REPORTS("conformance"),
            JSON("result.json"),
            {"list", NULL, 'l', "prints the cases and their rules"},
            {"coverage", NULL, 'C',
             "prints which cases cover each statement of the specifications"},
        },
    .examples =
        {
            {"Test our broker's STOMP 1.2", "mqlab conform stomp/1.2"},
            {"Test a broker of your own",
             "mqlab conform mqtt://guest:guest@localhost:1883 mqtt/3.1.1"},
        },
    .statuses = "0 no new failure, 1 some case failed, 2 bad input, 3 no conclusion.",
};

const struct mq_manual mq_manual_compare = {
    .program = "mqlab",
    .command = "compare",
    .purpose = "set several brokers side by side, on a scenario or the specifications",
    .forms = {"SCENARIO --on TARGET --on TARGET... [OPTION]...",
              "conform --on TARGET --on TARGET... [CASE-PREFIX]..."},
    .operands = "SCENARIO|conform",
    .about = "Runs a scenario, or the conformance suite, on one target after another, and sets the "
             "results side by side. A command such as --kill is for the --on before it.",
    .options =
        {
            {"on", "sim|native|URL", 't',
             "a target, which NAME= before it names. A broker may have several "
             "URLs with commas between them, one for each protocol"},
            SEED,
            SET,
            CASES,
            REPORTS("NAME-compare"),
            JSON("result.json"),
            OUTAGES,
        },
    .examples =
        {
            {"Set our broker beside yours",
             "mqlab compare order-processing --on native --on old=tcp://localhost:61616"},
            {"Run some cases on two targets",
             "mqlab compare conform --on sim --on native stomp/1.2/ack"},
        },
    .statuses = "0 all passed, 1 some target failed, 2 bad input, 3 no conclusion.",
};

const struct mq_manual mq_manual_plan = {
    .program = "mqlab",
    .command = "plan",
    .purpose = "find the load, workers or outage at which expectations stop holding",
    .forms = {"SCENARIO --vary NAME=LOW..HIGH [OPTION]..."},
    .operands = "SCENARIO",
    .about = "Finds, in simulation, the value of a parameter at which the scenario's expectations "
             "stop holding, and what the bottleneck is.",
    .options =
        {
            {"vary", "NAME=LOW..HIGH", 'v',
             "one of the scenario's params, such as rate=100/s..5000/s or "
             "workers=1..16. A second makes a grid, with a limit for each of its values"},
            SET,
            COSTS,
            {"seeds", "N|A..B", 'S',
             "how many seeds a point gets, or which (6, the fewest for 95% confidence)"},
            JOBS,
            REPORTS("NAME-plan"),
            JSON("result.json"),
        },
    .examples = {{"Find the highest rate that the shop bears",
                  "mqlab plan order-processing --vary rate=10/s..1000/s"}},
    .statuses = "0 the expectations hold somewhere, 1 nowhere or a guarantee broke, 2 bad input, 3 "
                "no conclusion.",
};

const struct mq_manual mq_manual_calibrate = {
    .program = "mqlab",
    .command = "calibrate",
    .purpose = "measure a broker's costs, for the simulation to charge",
    .forms = {"[--on native|URL] [--out FILE] [OPTION]..."},
    .about =
        "Measures a broker, and writes the cost profile with which `mqlab run` and `mqlab plan` "
        "simulate it. It loads the broker fully, so leave that and this machine otherwise idle.",
    .options =
        {
            MEASURED,
            {"out", "FILE", 'o', "the profile (profile.yaml)"},
            {"for", "TIME", 'f', "how long it may take (50s)"},
        },
    .examples = {{"Measure a broker of your own",
                  "mqlab calibrate --on tcp://localhost:61616 --out activemq.yaml"}},
    .statuses = "0 written, 2 bad input, 3 the broker could not be measured.",
};

const struct mq_manual mq_manual_validate = {
    .program = "mqlab",
    .command = "validate",
    .purpose = "set the simulation's predictions beside measurements",
    .forms = {"[SCENARIO]... [--on native|URL] [OPTION]..."},
    .operands = "SCENARIO",
    .about =
        "Runs each scenario in simulation and on a real broker, and shows the prediction beside "
        "the measurement. Without scenarios it takes a bundled set that calibration does not use. "
        "One that has the params `rate` and `for` is run at its peak, and then at 70% of that for "
        "latency.",
    .options =
        {
            MEASURED,
            {"profile", "FILE", 'c',
             "the costs to test; without it, it calibrates between the runs"},
            {"rounds", "N", 'r', "real runs of each (3)"},
            {"for", "TIME", 'f', "the value of the param `for` (1s)"},
            {"out", "DIR", 'o', "where result.json goes (results/validate)"},
            JSON("result.json"),
        },
    .examples = {{"See how well a profile predicts",
                  "mqlab validate --on tcp://localhost:61616 --profile activemq.yaml"}},
    .statuses = "0 measured, whatever the error; 2 bad input; 3 could not measure.",
};

const struct mq_manual mq_manual_list = {
    .program = "mqlab",
    .command = "list",
    .purpose = "list the bundled scenarios",
    .forms = {""},
    .about = "Lists the bundled scenarios, which `mqlab run` takes by name.",
    .examples = {{"See what there is to run", "mqlab list"}},
    .statuses = "0 listed, 2 bad input, 3 the scenarios could not be read.",
};

const struct mq_manual mq_manual_learn = {
    .program = "mqlab",
    .command = "learn",
    .purpose = "learn messaging by experiment, in short lessons",
    .forms = {"[LESSON] [OPTION]...", "--export DIR [LESSON]..."},
    .operands = "LESSON",
    .about = "Teaches messaging by experiment. Alone, it lists the lessons. LESSON is a number, a "
             "name or a file.",
    .options =
        {
            {"answer", "LETTER", 'a', "your prediction, so that you are not asked for it"},
            SET,
            SEED,
            REPORTS("NAME-lesson"),
            {"export", "DIR", 'e',
             "writes the course, or those lessons, as pages that need no network"},
        },
    .examples =
        {
            {"Take the first lesson", "mqlab learn 1"},
            {"Write two lessons as web pages", "mqlab learn --export course queues topics"},
        },
    .statuses = VERDICTS,
};

const struct mq_manual mq_manual_new = {
    .program = "mqlab",
    .command = "new",
    .purpose = "write a commented scenario to start from",
    .forms = {"NAME"},
    .about = "Writes NAME.yaml, a small commented scenario to start from. It replaces no file.",
    .examples = {{"Write shop.yaml", "mqlab new shop"}},
    .statuses = "0 written, 2 bad input, 3 it could not be written.",
};

const struct mq_manual mq_manual_schema = {
    .program = "mqlab",
    .command = "schema",
    .purpose = "print the JSON Schema of scenario files, for editors",
    .forms = {"[scenario|lesson]"},
    .operands = "scenario|lesson",
    .about =
        "Prints the JSON Schema of a scenario, or of a lesson. With it, an editor completes keys "
        "and marks mistakes as you type.",
    .examples = {{"Save it for your editor", "mqlab schema > scenario.schema.json"}},
    .statuses = "0 printed, 2 bad input.",
};

#define MANUAL_OF(name) &mq_manual_##name,

const struct mq_manual mq_manual_mqlab = {
    .program = "mqlab",
    .purpose = "simulate messaging systems, and test brokers against their promises",
    .forms = {"COMMAND [ARGUMENT]..."},
    .about =
        "Runs messaging scenarios, in simulation or on real brokers, and checks that no message "
        "was lost, repeated or reordered against the rules. `mqlab COMMAND --help` says more of "
        "each command.",
    .examples =
        {
            {"Simulate a crash of the broker", "mqlab run broker-outage"},
            {"See the course", "mqlab learn"},
        },
    .statuses = VERDICTS,
    .commands = (const struct mq_manual *const[]){MQ_EACH_COMMAND(MANUAL_OF) NULL},
};
