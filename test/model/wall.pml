/*
 * The wall: two gates on one ledger, an agent that sends any certificate to
 * either gate any number of times, crashes at every step, commits whose outcome
 * is unknown, a change of snapshot, and a restore from a backup.
 *
 * The assertions are the promises. Defining NO_X takes protection X out, and
 * model_test.go demands that the promise which it keeps then breaks.
 * Signatures and hashes are taken to be sound.
 */

#define GATES 2
#define CERTS 2 /* the agent may verify its call twice */

typedef Log {
	byte snapshot = 1;     /* the one in force */
	byte authority[CERTS]; /* the snapshot that allowed the call, or 0 */
	bool action[CERTS];    /* the certificate is spent */
	bool voided[CERTS]       /* its authority is older than a restore */
}

Log log;    /* what readers see */
Log disk;   /* what survives a crash */
Log backup;

bool locked;
byte working;       /* gates in the middle of a request */
bool secondAllows;  /* whether snapshot 2 allows the call; snapshot 1 does */
byte asked;         /* authorities begun */
bool issued[CERTS]; /* the agent holds this certificate */
bool ran[CERTS];

/* The promises, named so that a report says which one broke. */
hidden byte recorded; /* a certificate's authority is durable before it is issued */
hidden byte accepted; /* a call runs only with a genuine certificate for it, */
hidden byte once;     /* at most once, */
hidden byte durable;  /* and after its authority and action are durable */
hidden byte idle;

#define allows(s) (s == 1 || secondAllows)

inline copy(to, from) {
	atomic {
		to.snapshot = from.snapshot;
		to.authority[0] = from.authority[0]; to.authority[1] = from.authority[1];
		to.action[0] = from.action[0];       to.action[1] = from.action[1];
		to.voided[0] = from.voided[0];           to.voided[1] = from.voided[1]
	}
}

inline lock() {
#ifdef NO_LOCK
	skip
#else
	atomic { !locked -> locked = true }
#endif
}

/* A gate may die before any step. It keeps its stale view of the snapshot. */
inline mayCrash() {
	if
	:: skip
	:: goto done
	fi
}

/* Ends a transaction, and sets ok if the gate knows that it is durable. */
inline commit() {
	atomic {
		if
#ifdef NO_SYNC
		:: ok = true
#else
		:: copy(disk, log); ok = true
#endif
		:: copy(disk, log); ok = false /* kept, but the answer is lost */
		:: copy(log, disk); ok = false /* lost */
		fi;
		locked = false
	}
}

/* The commit names the snapshot that the decision read. If another is in
 * force, the gate loads it, and the request starts over. */
inline expectSnapshot() {
#ifndef NO_SNAPSHOT_CONDITION
	if
	:: atomic { log.snapshot != known -> known = log.snapshot; locked = false; goto done }
	:: else
	fi
#else
	skip
#endif
}

inline refuseIf(condition) {
	if
	:: condition -> goto done
	:: else
	fi
}

inline issue() {
	atomic {
		recorded = disk.authority[c] != 0;
		assert(recorded);
		issued[c] = true
	}
}

inline verify() {
	refuseIf(!allows(known));
#ifdef NO_DURABLE_AUTHORITY
	issue();
#endif
	mayCrash();
	lock();
	expectSnapshot();
	log.authority[c] = known;
	commit();
	refuseIf(!ok);
	mayCrash();
	issue()
}

inline redeem() {
#ifndef NO_SIGNATURE
	refuseIf(!genuine);
#endif
#ifndef NO_BINDING
	refuseIf(!sameCall);
#endif
#ifndef NO_VOIDING
	refuseIf(log.voided[c]);
#endif
#ifndef NO_AUTHORITY_LOOKUP
	refuseIf(log.authority[c] == 0);
#endif
	refuseIf(log.action[c]); /* a plain read, which a race can outdate */
	decided = log.authority[c];
#ifndef NO_SECOND_DECISION
	if
	:: decided != known -> refuseIf(!allows(known)); decided = known
	:: else
	fi;
#endif
	mayCrash();
	lock();
	expectSnapshot();
#ifndef NO_SPENT_CONDITION
	if
	:: log.action[c] -> atomic { locked = false; goto done }
	:: else
	fi;
#endif
	atomic {
		inForce = decided == log.snapshot && allows(decided);
		log.action[c] = true
	};
	commit();
#ifndef NO_FAILING_CLOSED
	refuseIf(!ok);
#endif
	mayCrash();

	atomic { /* the tool runs */
		accepted = genuine && sameCall;
		once = !ran[c];
		durable = disk.authority[c] != 0 && disk.action[c];
		assert(accepted);
		assert(once);
		assert(durable);
		assert(inForce);
#ifdef NO_RUNNING /* the promises must not hold only because nothing ever runs */
		idle = !(ran[1 - c] && decided == 2);
		assert(idle);
#endif
		ran[c] = true
	}
}

active [GATES] proctype gate() {
	byte known = 1; /* the snapshot that this gate has loaded */
	byte c, decided;
	bool ok, genuine, sameCall, inForce;
end:
	if
	:: atomic { asked < CERTS -> c = asked; asked++; working++ };
		verify()
	:: atomic {
			working++;
			select(c : 0 .. CERTS - 1);
			if
			:: issued[c] -> genuine = true; sameCall = true
			:: issued[c] -> genuine = true /* for other arguments, tool or task */
			:: sameCall = true             /* forged */
			fi
		};
		redeem()
	fi;
done:
	atomic { working--; c = 0; decided = 0; ok = false; genuine = false; sameCall = false; inForce = false };
	goto end
}

active proctype publisher() {
	atomic {
		!locked;
		if
		:: secondAllows = true
		:: skip
		fi;
		log.snapshot = 2;
		disk.snapshot = 2
	}
}

/* The operator stops the gates to restore. The restore is an entry, which
 * voids what the backup holds; what it lacks, the wall must look for. */
active proctype operator() {
	atomic { !locked; copy(backup, disk) };
	atomic {
		working == 0;
		copy(log, backup);
		log.voided[0] = log.authority[0] != 0;
		log.voided[1] = log.authority[1] != 0;
		copy(disk, log)
	}
}
