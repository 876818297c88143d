/* The standby protocol of server/webhook/rules/leadership.h, for the model checker spin. `./check` runs it.
   Two replicas, a quota with room for one write, and two writes. Any message or Lease write can be late or lost, a
   Lease write can be stored without its sender hearing so, and a replica can crash at any step.
   Each -DWITHOUT_* takes one safeguard out, and must then overshoot. */

#define PEER (1 - me)
#define NOBODY 2
#define MAX_VERSION 4
#define MAX_SESSIONS 2

typedef Lease { byte version; byte holder; byte standby };  /* `standby` is a session, 0 for none. */
Lease lease, known[2], sent[2];                             /* As stored; as last read; on its way. */
bool sending[2];

byte sessions, crashes;
byte asked, allowed, stored;                 /* Sets of writes, a bit each. */
byte reserved[2], seen[2], must_see[2];      /* Each replica's own ledger and cache. */
bool owner[2];                               /* What it believes. */

/* The leader's side of a session. */
byte link[2], unanswered[2], acked[2], first_reserved[2], first_seen[2];
bool first_acked[2], dropping[2];
/* The standby's side. */
byte session[2];
bool acking[2];

inline put(who, new_standby) {
  sent[me].version = known[me].version; sent[me].holder = who; sent[me].standby = new_standby; sending[me] = true
}
inline done() { sent[me].version = 0; sent[me].holder = 0; sent[me].standby = 0; sending[me] = false }
inline end_link(r) {
  link[r] = 0; acked[r] = 0; first_reserved[r] = 0; first_seen[r] = 0; first_acked[r] = false; dropping[r] = false
}
inline forget(r) {
  end_link(r); owner[r] = false; unanswered[r] = 0; reserved[r] = 0; must_see[r] = 0; session[r] = 0; acking[r] = false
}
inline apply() {
  lease.version++; lease.holder = sent[me].holder; lease.standby = sent[me].standby
}
inline read() {
  known[me].version = lease.version; known[me].holder = lease.holder; known[me].standby = lease.standby
}

inline writes(w) {
  if
  /* Check and reserve are one step. */
  :: owner[me] && asked == w - 1 && (reserved[me] | seen[me]) == 0
#ifndef WITHOUT_CATCHING_UP
     && (must_see[me] & ~seen[me]) == 0
#endif
     -> asked = asked | w; reserved[me] = reserved[me] | w; unanswered[me] = unanswered[me] | w
  /* The standby takes a reservation into its own ledger, and says so. */
  :: (unanswered[me] & ~acked[me] & w) && first_acked[me] && session[PEER] == link[me] && acking[PEER]
     -> reserved[PEER] = reserved[PEER] | w; acked[me] = acked[me] | w
  :: (unanswered[me] & w)
#ifndef WITHOUT_WAITING_FOR_THE_ACK
     && (link[me] == 0 || (acked[me] & w))
#endif
     -> unanswered[me] = unanswered[me] & ~w; allowed = allowed | w
  :: me == 0 && (allowed & w) -> allowed = allowed & ~w; stored = stored | w; assert(stored != 3)
  :: me == 0 && (allowed & w) -> allowed = allowed & ~w
  /* Each replica settles by its own watch, or by a GET once the write can no longer happen. */
  :: (stored & ~seen[me] & w) -> seen[me] = seen[me] | w; reserved[me] = reserved[me] & ~w
  :: (reserved[me] & ~(allowed | stored | unanswered[0] | unanswered[1]) & w) -> reserved[me] = reserved[me] & ~w
  fi
}

proctype replica(byte me) {
end:
  do
  :: atomic { writes(1) }
  :: atomic { writes(2) }

  /* Leader: open a session. From this step on, every answer waits for its ack. */
  :: d_step { owner[me] && link[me] == 0 && sessions < MAX_SESSIONS ->
       sessions++; link[me] = sessions; first_reserved[me] = reserved[me]; first_seen[me] = seen[me] | must_see[me] }
  /* Standby: take the first message, unless an earlier session is not known to be over. */
  :: d_step { link[me] && !first_acked[me] && !owner[PEER] && session[PEER] == 0 ->
       session[PEER] = link[me]; acking[PEER] = true; first_acked[me] = true;
       reserved[PEER] = first_reserved[me] & ~seen[PEER]; must_see[PEER] = first_seen[me] }
  /* Leader: name the session in the Lease. */
  :: d_step { owner[me] && first_acked[me] && !dropping[me] && !sending[me] && known[me].standby != link[me] ->
       put(me, link[me]) }
  /* Leader: give the standby up. Answers stop waiting only once that write is known to be stored. */
  :: d_step { owner[me] && link[me] && !sending[me] -> dropping[me] = true; put(me, 0) }
#ifdef WITHOUT_WRITING_BEFORE_GOING_ALONE
  :: d_step { owner[me] && link[me] -> end_link(me) }
#endif
#ifdef WITHOUT_DOUBTING_A_TIMEOUT
  :: d_step { owner[me] && link[me] && known[me].standby == 0 -> end_link(me) }
#endif

  /* Standby: stop acking for good, then take the Lease, if it names this very session. */
  :: d_step { acking[me] && !owner[me] -> acking[me] = false }
  :: d_step { !owner[me] && session[me] && !sending[me]
#ifndef WITHOUT_ENDING_THE_ACKS
       && !acking[me]
#endif
#ifndef WITHOUT_BEING_NAMED
       && known[me].standby == session[me]
#endif
       -> put(me, 0) }
  /* Standby: drop a session. If a late write then gives it the Lease, it takes the slow way. */
  :: d_step { !owner[me] && session[me] -> forget(me) }

  /* A Lease write is stored and answered, stored unheard of, or lost. */
  :: d_step { sending[me] && sent[me].version == lease.version && lease.version < MAX_VERSION ->
       apply(); done(); read();
       if
       :: owner[me] && dropping[me] && lease.standby == 0 -> end_link(me)
       :: !owner[me] && session[me] && lease.holder == me -> owner[me] = true; session[me] = 0
#ifndef WITHOUT_ENDING_THE_ACKS
          ; acking[me] = false
#else
          ; session[me] = link[PEER]
#endif
       :: else -> skip
       fi }
  :: d_step { sending[me] && sent[me].version == lease.version && lease.version < MAX_VERSION ->
       apply(); done() }
  :: d_step { sending[me] -> done() }
  :: d_step { known[me].version != lease.version -> read();
       if
       :: owner[me] && lease.holder != me -> forget(me)
       :: !owner[me] && session[me] && !acking[me] && lease.holder == me -> owner[me] = true; session[me] = 0
       :: else -> skip
       fi }

  /* A crash. The next process has another identity, so the Lease does not name it. */
  :: d_step { crashes < 1 -> crashes++; forget(me); seen[me] = 0;
       lease.holder = (lease.holder == me -> NOBODY : lease.holder);
       sent[me].holder = (sending[me] -> NOBODY : sent[me].holder) }
  /* The slow way, as without a standby: the holder's term ends, the window passes, and the new owner lists again. */
  :: d_step { !owner[me] && allowed == 0 && lease.version < MAX_VERSION ->
       forget(PEER); forget(me); lease.version++; lease.holder = me; lease.standby = 0; read();
       owner[me] = true; seen[me] = stored }
  od
}

init {
  atomic { owner[0] = true; run replica(0); run replica(1) }
}
