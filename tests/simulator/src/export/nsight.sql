-- The tables of an Nsight Systems export, schema 3.25, with the columns that make a row as large as a real one.
CREATE TABLE StringIds (id INTEGER NOT NULL PRIMARY KEY, value TEXT NOT NULL);
CREATE TABLE ProcessStreams (globalPid INTEGER, filenameId INTEGER, contentId INTEGER);
CREATE TABLE META_DATA_CAPTURE (name TEXT, value TEXT);
CREATE TABLE TARGET_INFO_SYSTEM_ENV (globalVid INTEGER, devStateName TEXT, name TEXT, nameEnum INTEGER, value TEXT);
CREATE TABLE TARGET_INFO_SESSION_START_TIME (utcEpochNs INTEGER, utcTime TEXT, localTime TEXT);
CREATE TABLE TARGET_INFO_GPU (
    id INTEGER, name TEXT, totalMemory INTEGER, smCount INTEGER, threadsPerWarp INTEGER, computeMajor INTEGER,
    computeMinor INTEGER);
CREATE TABLE TARGET_INFO_CUDA_DEVICE (gpuId INTEGER, cudaId INTEGER, pid INTEGER);
CREATE TABLE TARGET_INFO_CUDA_STREAM (streamId INTEGER, processId INTEGER);
CREATE TABLE NVTX_PAYLOAD_SCHEMA_ENTRIES (
    domainId INTEGER, schemaId INTEGER, idx INTEGER, type INTEGER, name TEXT, offset INTEGER);
INSERT INTO NVTX_PAYLOAD_SCHEMA_ENTRIES VALUES
    (1, 16777218, 0, 18, 'NCCL communicator ID', NULL), (1, 16777218, 1, 5, 'No. of ranks', 8),
    (1, 16777218, 2, 5, 'Rank', 12),
    (1, 16777220, 0, 18, 'NCCL communicator ID', NULL), (1, 16777220, 1, 22, 'Message size [bytes]', 8);
CREATE TABLE CUPTI_ACTIVITY_KIND_KERNEL (
    start INTEGER, end INTEGER, deviceId INTEGER, contextId INTEGER DEFAULT 1, greenContextId INTEGER DEFAULT 0,
    streamId INTEGER, correlationId INTEGER, globalPid INTEGER, demangledName INTEGER, shortName INTEGER,
    mangledName INTEGER DEFAULT 1365146, launchType INTEGER DEFAULT 1, cacheConfig INTEGER DEFAULT 1,
    registersPerThread INTEGER DEFAULT 32, gridX INTEGER DEFAULT 93600, gridY INTEGER DEFAULT 1, gridZ INTEGER DEFAULT 1,
    blockX INTEGER DEFAULT 128, blockY INTEGER DEFAULT 1, blockZ INTEGER DEFAULT 1, staticSharedMemory INTEGER DEFAULT 0,
    dynamicSharedMemory INTEGER DEFAULT 0, localMemoryPerThread INTEGER DEFAULT 0,
    localMemoryTotal INTEGER DEFAULT 250871808, gridId INTEGER DEFAULT 161656, sharedMemoryExecuted INTEGER DEFAULT 32768,
    graphNodeId INTEGER, sharedMemoryLimitConfig INTEGER DEFAULT 0, qmdBulkReleaseDone INTEGER, qmdPreexitDone INTEGER,
    qmdLastCtaDone INTEGER, graphId INTEGER, clusterX INTEGER DEFAULT 0, clusterY INTEGER DEFAULT 0,
    clusterZ INTEGER DEFAULT 0, clusterSchedulingPolicy INTEGER DEFAULT 1, maxPotentialClusterSize INTEGER DEFAULT 0,
    maxActiveClusters INTEGER DEFAULT 0, sharedMemoryRequestedPercentage INTEGER,
    tensorSizeMinusOneElements TEXT DEFAULT '[]');
CREATE TABLE CUPTI_ACTIVITY_KIND_MEMCPY (
    start INTEGER, end INTEGER, deviceId INTEGER, contextId INTEGER DEFAULT 1, streamId INTEGER, correlationId INTEGER,
    globalPid INTEGER, bytes INTEGER, copyKind INTEGER, srcKind INTEGER, dstKind INTEGER);
CREATE TABLE CUPTI_ACTIVITY_KIND_RUNTIME (
    start INTEGER, end INTEGER, eventClass INTEGER DEFAULT 0, globalTid INTEGER, correlationId INTEGER, nameId INTEGER,
    returnValue INTEGER DEFAULT 0, callchainId INTEGER);
CREATE TABLE NVTX_EVENTS (
    start INTEGER, end INTEGER, eventType INTEGER DEFAULT 59, rangeId INTEGER, category INTEGER, color INTEGER, text TEXT,
    globalTid INTEGER, endGlobalTid INTEGER, textId INTEGER, domainId INTEGER DEFAULT 0, uint64Value INTEGER,
    int64Value INTEGER, doubleValue REAL, uint32Value INTEGER, int32Value INTEGER, floatValue REAL, jsonTextId INTEGER,
    jsonText TEXT, binaryData TEXT);
