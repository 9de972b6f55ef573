//! DataFusion, set up within a run's resources, with no way to reach anything but the given tables.

use std::collections::HashMap;
use std::sync::Arc;

use arrow_array::RecordBatch;
use datafusion::common::{DFSchema, TableReference};
use datafusion::error::Result as Planned;
use datafusion::execution::disk_manager::DiskManagerBuilder;
use datafusion::execution::memory_pool::FairSpillPool;
use datafusion::execution::runtime_env::RuntimeEnvBuilder;
use datafusion::execution::{SessionState, SessionStateBuilder};
use datafusion::logical_expr::simplify::SimplifyContext;
use datafusion::logical_expr::{Expr, LogicalPlan};
use datafusion::optimizer::simplify_expressions::ExprSimplifier;
use datafusion::physical_plan::{PhysicalExpr, execute_stream};
use datafusion::prelude::{SQLOptions, SessionConfig, SessionContext};
use futures_util::StreamExt;
use tieout_core::spill::Scratch;
use tieout_core::{Control, Error, Result};
use tokio::runtime::{Builder, Runtime};

use crate::errors::{external, of_running};
use crate::merge::MergeJoins;
use crate::spill::ScratchFiles;
use crate::statement::Statement;
use crate::table::Table;

/// Below this, DataFusion cannot even merge what it has spilled.
const LEAST_MEMORY: u64 = 32 << 20;

pub(crate) struct Engine {
    state: SessionState,
    runtime: Runtime,
}

impl Engine {
    /// It works on one partition, so that rows come in the same order and floats add up the same.
    pub(crate) fn new(scratch: &Scratch) -> Result<Self> {
        let mut config = SessionConfig::new().with_target_partitions(1).with_batch_size(2048);
        let options = config.options_mut();
        options.sql_parser.enable_ident_normalization = false;
        options.sql_parser.parse_float_as_decimal = true;
        options.execution.sort_spill_reservation_bytes = 2 << 20;
        // Both sides may run a query, and the kernel needs the rest.
        let memory = (scratch.memory_limit() / 4).max(LEAST_MEMORY);
        let disk = DiskManagerBuilder::default()
            .with_temp_file_factory(Arc::new(ScratchFiles(scratch.clone())))
            .with_max_spill_merge_fan_in(8);
        let environment = RuntimeEnvBuilder::new()
            .with_memory_pool(Arc::new(FairSpillPool::new(memory.try_into().unwrap_or(usize::MAX))))
            .with_disk_manager_builder(disk)
            .build_arc()
            .map_err(|error| of_running(&error))?;
        let state = SessionStateBuilder::new()
            .with_default_features()
            .with_table_functions(HashMap::new())
            .with_config(config)
            .with_runtime_env(environment)
            .build();
        let runtime = Builder::new_current_thread()
            .build()
            .map_err(|error| Error::io("start the SQL engine", &error))?;
        Ok(Self { state, runtime })
    }

    /// For a query that ran out of memory. Batches are small, and joins sort, which unlike hashing can spill.
    pub(crate) fn frugal(self) -> Self {
        let config = self.state.config().clone().with_batch_size(128);
        let mut rules = self.state.physical_optimizers().to_vec();
        rules.insert(0, Arc::new(MergeJoins));
        let state = SessionStateBuilder::new_from_existing(self.state).with_config(config);
        Self { state: state.with_physical_optimizer_rules(rules).build(), runtime: self.runtime }
    }

    pub(crate) fn plan(&self, statement: &Statement, tables: &[Table]) -> Planned<LogicalPlan> {
        let context = SessionContext::new_with_state(self.state.clone());
        for table in tables {
            context.register_table(
                TableReference::bare(statement.folded(&table.name)),
                Arc::new(table.clone()),
            )?;
        }
        let empty: Vec<_> = tables.iter().flat_map(Table::empty_columns).collect();
        let plan = self
            .runtime
            .block_on(context.state().statement_to_plan(statement.parse(&empty).map_err(external)?))?;
        SQLOptions::new()
            .with_allow_ddl(false)
            .with_allow_dml(false)
            .with_allow_statements(false)
            .verify_plan(&plan)?;
        Ok(plan)
    }

    /// Finds the faults that would stop the plan from starting.
    pub(crate) fn check(&self, plan: &LogicalPlan) -> Planned<()> {
        self.runtime.block_on(self.starting().create_physical_plan(plan)).map(drop)
    }

    pub(crate) fn compile(&self, expr: Expr, schema: DFSchema) -> Planned<Arc<dyn PhysicalExpr>> {
        let context = SimplifyContext::builder().with_schema(Arc::new(schema.clone())).with_current_time();
        let simplifier = ExprSimplifier::new(context.build());
        self.state.create_physical_expr(simplifier.simplify(simplifier.coerce(expr, &schema)?)?, &schema)
    }

    pub(crate) fn run(
        &self,
        plan: &LogicalPlan,
        control: &Control,
        mut visit: impl FnMut(&RecordBatch) -> Result<()>,
    ) -> Planned<()> {
        let (cancel, cancelled) = tokio::sync::oneshot::channel::<()>();
        let _armed = control.on_cancel(move || drop(cancel));
        let state = self.starting();
        let work = async {
            let mut batches = execute_stream(state.create_physical_plan(plan).await?, state.task_ctx())?;
            while let Some(batch) = batches.next().await {
                visit(&batch?).map_err(external)?;
            }
            Ok(())
        };
        self.runtime.block_on(async {
            tokio::select! {
                outcome = work => outcome,
                _ = cancelled => control.check().map_err(external),
            }
        })
    }

    fn starting(&self) -> SessionState {
        let mut state = self.state.clone();
        state.mark_start_execution();
        state
    }
}
