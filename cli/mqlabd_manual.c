#include "cli/manual.h"

const struct mq_manual mq_manual_mqlabd = {
    .program = "mqlabd",
    .purpose = "message broker for OpenWire, STOMP, MQTT, AMQP, WebSocket and REST",
    .forms = {"[--config FILE] [--data DIR | --store URL] [--listen URL]...",
              "[--data DIR | --store URL] --copy-to DIR|URL", "--store URL --drop-store",
              "[--data DIR] --inspect | --salvage DIR", "--hash-password"},
    .about = "Runs the broker in the foreground until SIGTERM or Ctrl-C. While another mqlabd "
             "serves from the same store, it stands by to take over.\n"
             "Without --listen it takes ActiveMQ's ports on loopback: tcp 61616 (OpenWire), stomp "
             "61613, mqtt 1883, amqp 5672, ws 61614 and http 8161. The last has the console.",
    .options =
        {
            {"config", "FILE", 'c',
             "settings in YAML, with the keys of a scenario's `brokers` entry"},
            {"data", "DIR", 'd', "where messages are kept (mqlab-data)"},
            {"store", "URL", 'S',
             "keeps them in PostgreSQL instead: postgresql://USER@HOST/DB?schema=NAME"},
            {"listen", "URL", 'l',
             "an address to serve, such as stomp://127.0.0.1:61613 or ssl://0.0.0.0:61617"},
            {"parent", "PID", 'p',
             "dies with that process, which must be the one that starts the broker"},
            {"inspect", NULL, 'i',
             "says what the store holds, or where it is damaged, and changes nothing"},
            {"salvage", "DIR", 's',
             "copies all that can be read of it to a new folder, and lists what is lost"},
            {"copy-to", "DIR|URL", 'C',
             "copies a store that is not in use to an empty one, of either kind"},
            {"drop-store", NULL, 'D', "deletes a store in PostgreSQL that is not in use"},
            {"hash-password", NULL, '#',
             "reads a password, and prints it as the setting `users` needs it"},
        },
    .examples =
        {
            {"Serve STOMP alone, on a free port",
             "mqlabd --data orders --listen stomp://127.0.0.1:0"},
            {"Once it has stopped, see what it holds", "mqlabd --data orders --inspect"},
            {"Make a backup", "mqlabd --data orders --copy-to orders-backup"},
        },
    .statuses =
        "0 done, 1 the store is damaged, 2 bad usage or settings, 3 it could not start or go on.",
};
