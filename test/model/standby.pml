/* The standby protocol of server/webhook/rules/election/leadership.h, for the model checker spin. `./check` runs it.
   Two replicas, a quota with room for one write, and two writes. Any message or Lease write can be late or lost, a
   Lease write can be stored without its sender hearing so, and a replica can crash at any step.
   Each -DWITHOUT_* takes one safeguard out, and must then overshoot. */

#define PEER (1 - me)
#define NOBODY 2
#define MAX_VERSION 4
#define MAX_SESSIONS 2

/* `standby` is a session, 0 for none. `gives_up` stands for the number by which a leader knows a write of its own. */
typedef Lease { byte version; byte holder; byte standby; bool gives_up };
Lease lease, known[2], sent[2];  /* As stored; as last read; on its way. */
bool sending[2];

byte sessions, crashes;
byte asked, allowed, stored;                 /* Sets of writes, a bit each. */
byte reserved[2], seen[2], must_see[2];      /* Each replica's own ledger and cache. */
bool owner[2];                               /* What it believes. */

/* The leader's side of a session. */
byte link[2], unanswered[2], first_seen[2];
byte outbox[2], held[2];          /* Writes that the standby has not acknowledged; those whose answers wait for that. */
bool first_acked[2], holding[2], dropping[2];
byte carried[3];                  /* By write: the session for which its answer is on the way, with its reservation. */
/* The standby's side. */
byte session[2];
bool acking[2];

inline put(who, new_standby) {
  sent[me].version = known[me].version; sent[me].holder = who; sent[me].standby = new_standby;
  sent[me].gives_up = dropping[me]; sending[me] = true
}
inline done() {
  sent[me].version = 0; sent[me].holder = 0; sent[me].standby = 0; sent[me].gives_up = false; sending[me] = false
}
inline end_link(r) {
  link[r] = 0; outbox[r] = 0; held[r] = 0; first_seen[r] = 0;
  first_acked[r] = false; holding[r] = false; dropping[r] = false
}
inline forget(r) {
  end_link(r); owner[r] = false; unanswered[r] = 0; reserved[r] = 0; must_see[r] = 0; session[r] = 0; acking[r] = false
}
inline apply() {
  lease.version++; lease.holder = sent[me].holder; lease.standby = sent[me].standby; lease.gives_up = sent[me].gives_up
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
     -> asked = asked | w; reserved[me] = reserved[me] | w;
        if
        :: unanswered[me] = unanswered[me] | w;
           outbox[me] = (link[me] -> outbox[me] | w : 0); held[me] = (holding[me] -> held[me] | w : 0)
        /* The standby forwarded the review, so the answer carries the reservation back. */
        :: link[me] && first_acked[me] && !dropping[me] -> carried[w] = link[me]
        fi
  /* The standby takes a reservation into its own ledger, and says so. Pieces may come in any order. */
  :: (outbox[me] & w) && first_acked[me] && session[PEER] == link[me] && acking[PEER]
     -> reserved[PEER] = reserved[PEER] | (w & ~seen[PEER]); outbox[me] = outbox[me] & ~w; held[me] = held[me] & ~w
  :: (unanswered[me] & w)
#ifndef WITHOUT_WAITING_FOR_THE_ACK
     && !(held[me] & w)
#endif
     -> unanswered[me] = unanswered[me] & ~w; allowed = allowed | w
  /* The standby passes a carried answer on, or the answer is lost. */
  :: carried[w]
#ifndef WITHOUT_CHECKING_THE_SESSION
     && session[me] == carried[w] && acking[me]
#endif
     -> carried[w] = 0; reserved[me] = reserved[me] | w; allowed = allowed | w
  :: me == 0 && carried[w] -> carried[w] = 0
  :: me == 0 && (allowed & w) -> allowed = allowed & ~w; stored = stored | w; assert(stored != 3)
  :: me == 0 && (allowed & w) -> allowed = allowed & ~w
  /* Each replica settles by its own watch, or by a GET once the write can no longer happen. */
  :: (stored & ~seen[me] & w) -> seen[me] = seen[me] | w; reserved[me] = reserved[me] & ~w
  :: (reserved[me] & ~(allowed | stored | unanswered[0] | unanswered[1]) & w) && !carried[w]
     -> reserved[me] = reserved[me] & ~w
  fi
}

proctype replica(byte me) {
end:
  do
  :: atomic { writes(1) }
  :: atomic { writes(2) }

  /* Leader: open a session. While the standby catches up, no answer waits for it. */
  :: d_step { owner[me] && link[me] == 0 && sessions < MAX_SESSIONS ->
       sessions++; link[me] = sessions; outbox[me] = reserved[me]; first_seen[me] = seen[me] | must_see[me] }
  /* Standby: take the first message, unless an earlier session is not known to be over. */
  :: d_step { link[me] && !first_acked[me] && !owner[PEER] && session[PEER] == 0 ->
       session[PEER] = link[me]; acking[PEER] = true; first_acked[me] = true;
       must_see[PEER] = first_seen[me]; first_seen[me] = 0 }
  /* Leader: from this step on, every answer waits for its ack. Until then the session can end with no write. */
  :: d_step { first_acked[me] && !holding[me] -> holding[me] = true }
  :: d_step { link[me] && !holding[me] -> end_link(me) }
  /* Leader: name the session in the Lease, once the standby has every write whose answer did not wait. */
  :: d_step { holding[me] && !dropping[me] && !sending[me] && known[me].standby != link[me]
#ifndef WITHOUT_THE_LAST_PIECE
       && outbox[me] == held[me]
#endif
       -> put(me, link[me]) }
  /* Leader: give the standby up. Answers stop waiting only once that write is known to be stored. */
  :: d_step { holding[me] && !dropping[me] -> dropping[me] = true }
  :: d_step { dropping[me] && !sending[me] -> put(me, 0) }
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
       :: dropping[me] && lease.gives_up -> end_link(me)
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
       /* A read shows that a write was stored as well as its answer would have. */
       :: dropping[me] && lease.holder == me && lease.gives_up -> end_link(me)
       :: !owner[me] && session[me] && !acking[me] && lease.holder == me -> owner[me] = true; session[me] = 0
       :: else -> skip
       fi }

  /* A crash. The next process has another identity, so the Lease does not name it. */
  :: d_step { crashes < 1 -> crashes++; forget(me); seen[me] = 0;
       lease.holder = (lease.holder == me -> NOBODY : lease.holder);
       sent[me].holder = (sending[me] -> NOBODY : sent[me].holder) }
  /* The slow way, as without a standby: the holder's term ends, the window passes, and the new owner lists again. */
  :: d_step { !owner[me] && allowed == 0 && lease.version < MAX_VERSION ->
       forget(PEER); forget(me); lease.version++; lease.holder = me; lease.standby = 0; lease.gives_up = false; read();
       owner[me] = true; seen[me] = stored }
  od
}

init {
  atomic { owner[0] = true; run replica(0); run replica(1) }
}
