<?xml version="1.0" encoding="UTF-8"?>
<root>
  <activityLogEntry>
    <id>0LK5P2C1000000000777</id><type>MTT_TEST</type><objectId>0LK5P20Z00000000002T</objectId>
    <objectName>m_loyalty_points</objectName><runId>1</runId><state>3</state>
    <startTimeUtc>2026-12-22T13:05:00.000Z</startTimeUtc><endTimeUtc>2026-12-22T13:05:21.000Z</endTimeUtc>
    <successSourceRows>0</successSourceRows><failedSourceRows>0</failedSourceRows>
    <successTargetRows>0</successTargetRows><failedTargetRows>0</failedTargetRows>
    <errorMsg>Cannot connect to jdbc:postgresql://loyalty.example.com/points?user=etl&amp;password=invented-secret</errorMsg>
    <startedBy>designer_1</startedBy>
  </activityLogEntry>
</root>
