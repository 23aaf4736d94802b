# Settings of the mqlabd service. Every key is in share/doc/mqlab/docs/broker.md.
# After a change: systemctl restart mqlabd
#
# As it stands, the broker listens on loopback only and takes any login from this machine.

# A message is on the disk before it is confirmed.
sync: always

# memory: 2GiB

# To ask for logins, list them. `mqlabd --hash-password` prints a password as it is needed here.
# users:
#   shop: {password: "scrypt:...", read: queue/orders.>, write: queue/orders.>}
