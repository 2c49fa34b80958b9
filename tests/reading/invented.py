"""An invented export of each kind, and ways of looking at the runs that they give."""

import csv
import io

FILES = """Task Name,partner_files
Task Type,File Ingestion and Replication Task
Start Time,2026-11-23 02:00:00
End Time,2026-11-23 02:03:00
State,Success
Success Files,2
Error Files,0
Duplicate Files,1

Name,File size,Status,Transfer Type,Start time,Duration,Remarks
orders.csv,1000,Success,SFTPDownload,2026-11-23 02:00:01,1500,
orders.csv,1000,Success,S3Upload,2026-11-23 02:00:03,500,
Grüße_März.csv,20,Success,SFTPDownload,2026-11-23 02:00:05,100,
Grüße_März.csv,20,Success,S3Upload,2026-11-23 02:00:06,100,
prices.csv,300,Duplicate,SFTPDownload,2026-11-23 02:00:08,0,
"""
INITIAL = """Task Name,erp
Task Type,Database Ingestion and Replication Task
Load Type,Initial Load
Status,Completed
Start Time,2026-11-23 01:00:00
End Time,2026-11-23 01:10:00
Records Read,6000
Records Written,6000
Subtasks,2

Object,Target Object,Records Read,Records Written,Task Duration,Status,Data Validation
ORDERS,RAW.ORDERS,5000,5000,00:09:30,Completed,Success
USERS,RAW.USERS,1000,1000,00:01:10,Completed,N/A
"""
COMBINED = """Task Name,crm
Task Type,Application Ingestion and Replication Task
Load Type,Initial and Incremental Load
Status,Up and Running
Start Time,2026-11-18 08:00:00
Duration,126:00:00
Records Read,950
Records Written,900
Subtasks,2
Capture Progress,2026-11-23 13:59:00

Object,Target Object,Stage,Status,Inserts,Updates,Deletes,LOBs,DDL,Unload Count
ACCOUNTS,RAW.ACCOUNTS,Normal,Running,40,90,1,N/A,0,600
CONTACTS,RAW.CONTACTS,Backlog,Started,15,3,0,N/A,0,200

Level,Code,Time,Description
Warning,SLOW_TARGET,2026-11-19 09:15:00,The target is slow
"""
STAGING = """Task Name,stores
Task Type,CDC Staging Task
Load Type,CDC Staging Group
Status,Up and Running
Start Time,2026-11-20 08:00:00

Apply Job,Status
stores_to_lake,Up and Running
stores_to_mart,Up and Running
"""
STREAMING = """Job Name,clicks
Version,3
Task Type,Streaming Ingestion and Replication Task
Secure Agent,agent-4
Status,Running with Error
Start Time,2026-11-22 10:00:00
Duration,26:30:00

Time,Node,Total messages,Total kb
2026-11-23 12:10:00,Source,250.5,2004
2026-11-23 12:10:00,Target,0,0
2026-11-23 12:20:00,Source,260,2080

Alert,Time
Target is not reachable,2026-11-23 12:18:00
"""
PAST_RUNS = "\nVersion,Start Time,End Time,Duration\n2,2026-11-20 10:00:00,2026-11-22 09:00:00,47:00:00\n"
MASS = """Mass Ingestion Specification,warehouse
Start Time,2026-11-23 04:00:00
End Time,2026-11-23 04:20:00
Data Integration Service,DIS_PROD
Status,Failed

Ingestion Objects,Status,Run-time Engine,Start Time,End Time,Source Rows,Source Errors,Target Rows,Target Errors
STOCK,Completed,Spark,2026-11-23 04:00:10,2026-11-23 04:08:00,500,0,500,0
PARCELS,Failed,Spark,2026-11-23 04:00:10,2026-11-23 04:12:00,200,5,150,50
CARRIERS,Canceled,Blaze,2026-11-23 04:12:05,2026-11-23 04:13:00,N/A,N/A,N/A,N/A
DEPOTS,Aborted,Hive,2026-11-23 04:13:05,2026-11-23 04:20:00,N/A,N/A,N/A,N/A
"""
DYNAMIC = """Task name,regions
Instance ID,4
Task type,Dynamic mapping task
Start time,2026-11-23 05:00:00
End time,2026-11-23 05:06:00
Status,Failed
Success Rows,170
Error Rows,14

Name,Group,Start Time,End Time,Success Rows,Affected Rows,Error Rows,Error Message,Status
emea,G1,2026-11-23 05:00:05,2026-11-23 05:02:00,100,90,0,,Success
src_emea,,,,400,,0,,
tgt_emea,,,,100,90,0,,
apac,G1,2026-11-23 05:00:05,2026-11-23 05:03:00,70,70,10,Ten rows broke a constraint,Warning
amer,G2,2026-11-23 05:03:05,2026-11-23 05:06:00,0,0,0,Timed out,Failed
rollup,G3,,,0,0,0,,Skipped
"""
HEVO = """Pipeline,shop
Job ID,j-1
Mode,Incremental
Started at,2026-11-23 01:00:00
Duration,2m
Events - Ingested,100
Events - Loaded,90
Events - Failed,10
Status,Completed with Failures

Object,Status,Ingested,Loaded,Failed
orders,Completed,60,60,0
users,Failed,40,30,10

Object,Failure Reason,Count
users,Decimal out of range,10
"""
HEVO_HEADER = "Job ID,Mode,Pipeline,Started at,Duration,Events - Ingested,Events - Loaded,Events - Failed,Status\n"
INCORTA_PAIRS = "Load Plan,finance\nJob Starting Time,2026-11-23 01:00:00\nDuration,00:21:00\nStatus,Succeeded\n\n"
INCORTA_COLUMNS = (
    "Load Type,Extraction/Enrichment > Start,Extraction/Enrichment > Duration,Extraction/Enrichment > Extracted,"
    "Extraction/Enrichment > Rejected,Load/Post-Load > Loaded,Load/Post-Load > Total Rows,Status\n"
)
INCORTA = f"""{INCORTA_PAIRS}Group,Load Job ID,Schema Name,Table Name,{INCORTA_COLUMNS}\
1,81,GL,JOURNALS,I,2026-11-23 01:00:05,00:03:00,1000,0,1000,88000,Succeeded
1,81,GL,TRAIL,F,2026-11-23 01:00:05,00:02:00,200,0,,0,Succeeded
2,82,AP,INVOICES,I,2026-11-23 01:06:00,00:04:00,120,0,,,Failed
2,83,AP,INVOICES,I,2026-11-23 01:12:00,00:06:00,300,0,500,4100,Succeeded
"""
SESSION_LOG = """\
DIRECTOR> TM_6014 [2026-11-01 02:00:01.120] Initializing session [s_orders] at [Sun Nov  1 02:00:01 2026].
DIRECTOR> VAR_27028 [2026-11-01 02:00:02.000] Use override value [invented-value] for mapping parameter:[$$cutoff].
READER_1_1_1> RR_4010 [2026-11-01 02:00:03.000] SQL Query issued to database : (SELECT pay FROM t WHERE s = 'failed')
READER_1_1_1> BLKR_16019 [2026-11-01 02:00:20.000] Read [1000] rows, read [0] error rows for source table [T] \
instance name [SRC]
WRITER_1_*_1> [2026-11-01 02:00:30.000] Commit point
WRT_8036 Target: FACT (Instance Name: [FACT])
WRT_8038 Inserted rows - Requested: 500  Applied: 500  Rejected: 0  Affected: 500
WRITER_1_*_1> WRT_8229 [2026-11-01 02:00:40.000] Database errors occurred:
FnName: Execute -- ORA-00001: unique constraint violated
WRITER_1_*_1> [2026-11-01 02:00:50.000] LOAD SUMMARY
WRT_8036 Target: FACT (Instance Name: [FACT])
WRT_8038 Inserted rows - Requested: 900  Applied: 896  Rejected: 4  Affected: 896
WRT_8041 Updated rows - Requested: 100  Applied: 100  Rejected: 0  Affected: 100
MANAGER> PETL_24012 [2026-11-01 02:00:58.000] Session run completed successfully.
DIRECTOR> TM_6020 [2026-11-01 02:00:59.000] Session [s_orders] completed at [Sun Nov  1 02:00:59 2026].
"""
PAGES = {
    "files": FILES,
    "initial": INITIAL,
    "combined": COMBINED,
    "staging": STAGING,
    "streaming": STREAMING,
    "mass": MASS,
    "dynamic": DYNAMIC,
    "hevo": HEVO,
    "incorta": INCORTA,
}


def hevo_job(status="Completed", counts="100,100,0", started="2026-11-23 01:00:00", duration="2m", job_id="j-1"):
    """A row to go under `HEVO_HEADER`."""
    return f'{job_id},Incremental,shop,"{started}","{duration}",{counts},{status}\n'


def hevo_api_job(job_id="a1", **more):
    times = {"created_at": 1795395600000, "updated_at": 1795395840000, "duration": 240000}
    counts = {"events_ingested": 10, "events_loaded": 10, "events_failed": 0}
    return {"id": job_id, "type": "INCREMENTAL", "status": "COMPLETED"} | times | counts | more


def changed(text, *swaps):
    """The text with each (old, new) swapped, the old having to be there."""
    for old, new in swaps:
        assert old in text, old
        text = text.replace(old, new)
    return text


def tables_of(page):
    return [list(csv.reader(io.StringIO(block))) for block in page.strip().split("\n\n")]


def as_csv(tables, separator=","):
    text = io.StringIO()
    csv.writer(text, delimiter=separator).writerows(row for table in tables for row in [*table, []])
    return text.getvalue()


def rules(run):
    return {finding["rule"] for finding in run["findings"]}


def units(parent):
    """Units at every depth, by name."""
    return {name: each for unit in parent["units"] for name, each in {unit["name"]: unit, **units(unit)}.items()}


def moved(run):
    return tuple(run["counts"].get(key) for key in ("read", "written", "rejected"))


def gist(run):
    """What must not depend on how an export was saved."""
    keys = ("source", "job", "state", "verdict", "started", "ended", "duration_seconds", "counts", "rerun")
    parts = {name: (unit["state"], unit["counts"], unit["started"]) for name, unit in units(run).items()}
    return {key: run[key] for key in (*keys, "findings", "alerts", "series", "reasons")} | {"units": parts}
